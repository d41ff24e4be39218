"""``baitprey app``: the whole way from a table to its figures, in a browser."""

import signal
import threading
import webbrowser

import click

from baitprey.cli.process import say


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port on 127.0.0.1. [default: any that is free]",
)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def command(port: int, no_browser: bool) -> None:
    """Open the app in a browser: drop a table, tick the controls, and download the results.

    It serves one person on this machine, and no data leave it.
    """
    from baitprey.app.server import serve

    def announce(link: str) -> None:
        click.echo(link)
        say("The app is at this link. Keep this window open while you work; Ctrl-C ends it.")
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    # The server winds down in good order at SIGTERM, but knows nothing of a closed terminal.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    serve(port, announce)
