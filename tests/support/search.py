"""What tests of the search commands share."""

from support.client import Client
from support.resp import Argument, as_dict
from support.wait import wait_until


def wait_until_indexed(client: Client, index: Argument) -> None:
    """Waits until the index holds the keys that were there before it."""

    def is_done() -> bool:
        info = client.run("FT.INFO", index)
        return not isinstance(info, list) or float(as_dict(info)["indexing"]) == 0

    wait_until(is_done, what=f"the index {index!r} to be built")
