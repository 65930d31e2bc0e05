"""What is measured of finished hands: their luck, and the players' styles."""
