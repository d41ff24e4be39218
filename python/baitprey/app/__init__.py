"""The app: a page on the user's own machine that leads from a table to a ZIP.

The page keeps all that the user has chosen and sends it with each task, and a stored file never
changes. So the server keeps nothing for a tab, and no tab can disturb another.
"""

from baitprey.runtime import import_extra

for _module in ("starlette", "uvicorn"):
    import_extra(_module, "app")
