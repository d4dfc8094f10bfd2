"""A real six-node cluster in network namespaces, under partitions and crashes."""
