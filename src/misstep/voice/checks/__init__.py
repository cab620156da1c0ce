"""What a recording shows of a call's timing."""
