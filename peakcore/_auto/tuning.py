"""The constants of `cluster` that were chosen on data. `dev.py sensitivity` moves each of them."""

# Choosing the view

# Denoising keeps the axes whose variance is this many times what noise alone would reach.
NOISE_EDGE = 1.3
# Where many axes stand out, small clusters hide among the next, so this many times as many stay.
AXES_MARGIN = 3.0
# More axes than this change no community, and slow the search for neighbours.
MOST_AXES = 96
# A shape among noisy columns has at most this share of its variance beyond three axes.
THIN_REMAINDER = 0.03
# Rows form shapes, not communities, if three axes hold this share of their variance and they spread
# in fewer directions than this around each point.
SHAPE_VARIANCE, SHAPE_DIMENSION = 0.75, 2.6
# Communities need neighbours that are this much nearer, in log, than in data without clusters.
CONCENTRATION = 0.02
# How high the rows are lifted before they go on the sphere, as a share of their usual length. At 0
# only directions would count, which ends hubs but confuses clusters that lie in line.
LIFT = 0.4
# A category's indicators count this much beside a standardised number, so that two even levels
# are as far apart as the two halves of a number.
INDICATOR_LENGTH = 1.4

# Shapes

# Fewer make the density too noisy, and more would hide small clusters.
SHAPE_NEIGHBOURS = 16
# Borders are joined in order of their flow over the product of their sides' sizes to this power.
SIZE_POWER = 0.75
# A border is a neck if its flow is under this share of the flow across the narrower side.
NECK = 0.4
# Along a thin shape chance makes deep necks, so there the share is this, and it grows with the
# shape's breadth by this power.
THIN_NECK, BREADTH_POWER = 0.015, 2.5
# A border that is sparser than its sides counts less by this power of that.
SPARSENESS_POWER = 1.1
# A long border of a broad shape is real if the log of its sparseness is this, for k² edges across.
SPARSE_BORDER = 0.3
# Basins meet in chance valleys, so a border can be sparser however long it is: by this for each
# factor of e beyond 1,000 rows, and at most by this.
SPARSENESS_GROWTH, CHANCE_SPARSENESS = 0.15, 0.6
# A long edge carries flow as if its rows had a radius of this share of its length.
EDGE_RADIUS = 0.5
# A gap is real if it should have held this many times log(rows). Chance reaches about once that.
GAP_ROWS = 2.2
# At a cliff, every edge across is this many radii of its denser end, and one side's radii are this
# many times the other's.
CLIFF_CLEARANCE, CLIFF_CONTRAST = 2.0, 1.7
# A valley in a profile needs this many standard errors, and more for a small share of the rows,
# since there are many such places to look.
SIGNIFICANCE, SIGNIFICANCE_GROWTH = 1.3, 0.7
# Few rows show no curve of a blob to hide chance valleys, so this over the root of the smaller
# side's rows is added.
SMALL_SIDE = 4.5
# Between blobs that are further from a Gaussian than this, the rows' own radii must show this share
# of the valley's depth, to within so many standard errors.
BELL_NEGENTROPY, FELT_DEPTH, FELT_DOUBT = 0.15, 0.5, 1.0
# Of a profile, in deviations of its sides, when each has 200 rows.
BANDWIDTH = 0.35
# A blob's rim is this much sparser than its middle, in the log of the rows' radii.
BLOB_THINNING = 0.33
# A flat shape's is less than this.
FLAT_THINNING = 0.16
# A ball is this close to a Gaussian, in nats, and an arc is not. Its valley must be this deep.
CONVEX_NEGENTROPY, CONVEX_VALLEY = 0.45, 0.55
# A row is noise if its log density is this far below its cluster's median.
NOISE_DROP = 1.8
# Blobs have long tails, so there the drop is one that up to this many of a Gaussian's rows show.
BLOB_STRAYS = 6

# Communities

# Shared neighbours need a longer list than a density does.
COMMUNITY_NEIGHBOURS = 20
# Atoms are found at this many times the highest resolution, so that few straddle two clusters.
ATOM_RESOLUTION = 8.0
# The resolution that is best for most data, and what a factor of e from it costs in silhouette.
USUAL_RESOLUTION, RESOLUTION_PRICE = 0.3, 0.0025
# Where silhouettes are high, as on curves cut into arcs, that factor also costs this share of them.
RESOLUTION_SHARE = 0.005
# Documents are all nearly equally far apart, so no silhouette can choose, and they take this one.
DOCUMENT_RESOLUTION = 1.5
# Modularity counts this much beside the silhouette, or setting a few rows apart could win.
MODULARITY_WORTH = 0.05
# In many columns distances hardly vary, so a row this much farther out than usual is noise.
OUTLIER_DISTANCE = 4.0
