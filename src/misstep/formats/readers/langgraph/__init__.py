"""What a LangGraph graph streams in its `updates` mode, alone or beside other modes."""
