"""Types into the cells of a table world."""

from tdsim.worlds.table_editing import paste_cells


def pasted(table, row, column, block):
    table, unreadable = paste_cells(table, row, column, block)
    assert not unreadable
    return table


def set_cells(table, typed):
    for (row, column), text in typed.items():
        table = pasted(table, row, column, [[text]])
    return table
