"""One file a verb. The command, the server and the notebooks all call these."""
