size: 64mb
