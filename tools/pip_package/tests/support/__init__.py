"""What the tests share: compilers, workspaces, and the tools that judge a wheel."""
