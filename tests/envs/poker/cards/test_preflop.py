import hashlib

from envs.poker.cards import preflop


def test_the_checksum_follows_the_table_of_starting_hands():
    content = preflop.TABLE_FILE.read_bytes().replace(b"\r\n", b"\n")
    assert hashlib.sha256(content).hexdigest()[:16] == preflop.TABLE_CHECKSUM
