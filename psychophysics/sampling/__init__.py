"""Select targets, donors, practice and catch trials, and counterbalance trial lists."""
