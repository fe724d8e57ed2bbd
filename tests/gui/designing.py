"""What tests of the Design mode have in common."""

from PySide6.QtWidgets import QApplication


def design(user):
    user.click("Design")
    return solved(user)


def solved(user):
    user.wait(lambda: not user.window.design.solver.busy)
    QApplication.processEvents()
    return user


def tool(user, name):
    user.click(f"design_tool_{name}")


def keys(user, pressed):
    for key in pressed.split():
        user.press(key)
        if key == "Return":  # a table takes it in its next turn
            QApplication.processEvents()


def rows(user):
    return " ".join(user.experiment.world.rows)


def problems(user):
    return " ".join(user.read(line) for line in solved(user).window.design.problems.lines if line.isVisible())


def message(user):
    return user.window.design.problems.message.text()


def undos(user):
    return len(user.window.document.workspace.undoable)
