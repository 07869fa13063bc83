"""For bytes that no hash covers: SQLite does not notice a flipped bit, and a file that is not synced may be torn."""

from binascii import crc32


def seal(data: bytes, layout: int = 0) -> bytes:
    return data + crc32(data, layout).to_bytes(4)


def unseal(sealed: bytes, layout: int = 0) -> bytes | None:
    """None if it is damaged, or was sealed with another `layout`."""
    return data if crc32(data := sealed[:-4], layout).to_bytes(4) == sealed[-4:] else None
