"""Messages that carry the row which they name."""


class RowMessage(str):
    """Whoever passed on only some of the rows can renumber it."""

    before: str
    row: int
    after: str


def at_row(before: str, row: int, after: str) -> RowMessage:
    message = RowMessage(f"{before} in row {row}{after}")
    message.before, message.row, message.after = before, row, after
    return message


def renumbered(error: Exception, first_row: int) -> Exception:
    """The error, for rows that are counted from `first_row`."""
    message = error.args[0] if error.args else None
    if not isinstance(message, RowMessage):
        return error
    return type(error)(at_row(message.before, first_row + message.row, message.after))
