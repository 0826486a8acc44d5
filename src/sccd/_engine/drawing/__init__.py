"""The geometry of a network picture.

A node is a box, given by its centre and its half width and height; a link is a pair of node indices.
Lengths are in points, for labels set at about 8 points.
"""
