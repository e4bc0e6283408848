"""Backends that keep the search ops on the tensors' device. Each is imported on first use.

All take packed float32 points, and scene boundaries as lists. They give int64 rows of the points:

    farthest_point_sample(xyz, offsets, counts)
    search(xyz, offsets, queries, query_offsets, k[, radius, min_radius])
    can_search(the same arguments)
"""
