"""What a reviewer does in the browser."""


def keys(page, *pressed):
    """The last leads to another page."""
    for key in pressed[:-1]:
        page.keyboard.press(key)
    with page.expect_event("load"):
        page.keyboard.press(pressed[-1])


def activate(page, role, name):
    page.get_by_role(role, name=name, exact=True).first.focus()
    keys(page, "Enter")


def sign_in(page, app, name="Ana"):
    page.goto(f"{app.url}review")
    page.get_by_label("Your name").fill(name)
    keys(page, "Enter")
