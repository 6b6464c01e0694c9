from tools.scoreboard.limits import METHODS
LONG_ROWS = {k: m.rows for k, m in METHODS.items()}
