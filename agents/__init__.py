"""What each step of the pipeline does. Which step comes next is decided in `codefix.graph`."""
