"""What can be learnt about code and tests without a model."""
