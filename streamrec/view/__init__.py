"""What people look at: the terminal, the window and rendered videos."""
