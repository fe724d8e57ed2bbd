"""An open experiment and the thread that plays it. This is all of the window that needs no Qt."""
