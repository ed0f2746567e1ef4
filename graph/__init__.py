"""Which step comes next. No prompts and no I/O."""
