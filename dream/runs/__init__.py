"""Dream: one explicit question to the model about chosen Revisions and everything behind them.

Resolving the evidence (`evidence`) and asking (`question`) write nothing, so they can be used without
committing, which is `dream.actions.runs`.
"""
