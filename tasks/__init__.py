"""The work. Views, commands and MCP tools call these functions and hold no logic themselves."""
