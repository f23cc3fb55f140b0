/* Every key of a job, once: parsing, messages, `ttiwave defaults` and the reference page all come from this table. */
#ifndef TTIW_KEYS_H
#define TTIW_KEYS_H

#include <stdbool.h>

typedef enum {
    TTIW_KIND_NUMBERS,
    TTIW_KIND_CHOICE,
    TTIW_KIND_CHOICES,
    TTIW_KIND_BOOLEAN,
    TTIW_KIND_WORD,
    TTIW_KIND_PATH,
    TTIW_KIND_PATH_LIST,
    TTIW_KIND_PROPERTY
} ttiw_key_kind;

/* Keys of one group say the same thing in different ways, so only one may be set. */
enum { TTIW_ALONE, TTIW_GROUP_LENGTH, TTIW_GROUP_DAMPING, TTIW_GROUP_SOURCE, TTIW_GROUP_RECEIVERS, TTIW_GROUP_GATHERS };

typedef struct ttiw_key_rule {
    const char *name, *default_value, *example, *meaning;
    const char *words; /* A choice's values, or words that may stand in place of numbers or a path: "a|b". */
    ttiw_key_kind kind;
    unsigned counts; /* Bit n: n numbers may be given. */
    double least, greatest;
    bool positive, whole, takes_array;
    bool percent; /* A fraction, which may also be written as a percentage. */
    int group;
    unsigned topics; /* TTIW_ABOUT_*. */
} ttiw_key_rule;

/* X(identifier, name, default, example, meaning, rules...). The order is only that of `ttiwave defaults`. */
// clang-format off
#define TTIW_KEYS(X) \
    X(SHAPE, "grid.shape", NULL, "325 1 171", \
      "nodes along x, y and z; ny = 1, or two numbers, is a 2-D model; needed unless a model file holds it", \
      COUNTS(1 << 2 | 1 << 3), WHOLE(1, 1 << 24), ABOUT(ANY_FILE)) \
    X(SPACING, "grid.spacing", NULL, "12.5", \
      "metres between nodes along x, y and z, or one value for all; needed unless a model file holds it", \
      COUNTS(1 << 1 | 1 << 2 | 1 << 3), POSITIVE, ABOUT(ANY_FILE)) \
    X(ORIGIN, "grid.origin", NULL, "0 0 0", \
      "position of the first node, in metres; by default what a model file holds, or 0 0 0. Setting it also discards the file's rotation", POINT, ABOUT(ANY_FILE)) \
    X(ROTATION, "grid.rotation", NULL, "0", \
      "degrees from the positions' x axis toward their y axis to the grid's x axis; by default what a model file holds, or 0", \
      NUMBER, RANGE(-360, 360), ABOUT(ANY_FILE)) \
    X(MIRRORED, "grid.mirrored", NULL, "no", \
      "whether the grid's y axis is 90 degrees before its x axis, not after; by default what a model file holds, or no", \
      BOOLEAN, ABOUT(ANY_FILE)) \
    X(POSITION_UNIT, "grid.position_unit", NULL, "m", \
      "of sources, receivers and output.snapshot_box: m, km or ft; left out, m, and positions that look like km or cells are refused", \
      CHOICE("m|km|ft"), ABOUT(EARTH)) \
    X(RESAMPLE, "grid.resample", NULL, "10", \
      "compute on a grid of this spacing, one value or three, interpolating the model onto it", \
      COUNTS(1 << 1 | 1 << 2 | 1 << 3), POSITIVE, ABOUT(EARTH)) \
    X(AVERAGE, "grid.average", NULL, "yes", \
      "whether the model is averaged onto coarser cells with a windowed sinc, and not just interpolated; left out, yes " \
      "for solver.accuracy and solver.spacing, and no for grid.resample alone", BOOLEAN, ABOUT(EARTH)) \
    X(EXTEND_Y, "grid.extend_y", NULL, "101", "repeat a 2-D model along y to this many nodes", NUMBER, WHOLE(2, 1 << 24), ABOUT(EARTH)) \
    \
    X(VP, "model.vp", NULL, "2000", \
      "qP speed along the symmetry axis; required. Each property is a number, a file, " \
      "`layers VALUE DEPTH VALUE ... DEPTH VALUE` with depths in metres, or `random LOW HIGH`", PROPERTY, ABOUT(EARTH)) \
    X(DENSITY, "model.density", NULL, "1000", "by default 1000 kg/m3", PROPERTY, ABOUT(EARTH)) \
    X(EPSILON, "model.epsilon", "0", "0.2", "Thomsen's epsilon", PROPERTY, ABOUT(EARTH)) \
    X(DELTA, "model.delta", "0", "0.1", "Thomsen's delta, from -f/2 to epsilon", PROPERTY, ABOUT(EARTH)) \
    X(TILT, "model.tilt", "0", "30", "of the symmetry axis from straight down, toward the azimuth", PROPERTY, ABOUT(EARTH)) \
    X(AZIMUTH, "model.azimuth", "0", "45", "of the tilt", PROPERTY, ABOUT(EARTH)) \
    X(F, "model.f", "0.85", "0.85", "1 - (vs/vp)^2, above 0 and at most 1", PROPERTY, ABOUT(EARTH)) \
    X(Q, "model.q", "inf", "100", "quality factor at q_frequency", PROPERTY, .group = TTIW_GROUP_DAMPING, ABOUT(EARTH)) \
    X(DAMPING, "model.damping", NULL, "0.5", "in place of q: the rate 2 pi q_frequency / Q, in 1/s", \
      PROPERTY, .group = TTIW_GROUP_DAMPING, ABOUT(EARTH)) \
    X(Q_FREQUENCY, "model.q_frequency", NULL, "15", "in Hz; by default the source's", NUMBER, POSITIVE, ABOUT(EARTH)) \
    X(LAYER_DIP, "model.layer_dip", "0", "10", \
      "degrees by which `layers` deepen along the grid's x axis, from their depths at its first node", NUMBER, RANGE(-89, 89), ABOUT(EARTH)) \
    X(VELOCITY_UNIT, "model.velocity_unit", NULL, "m/s", \
      "m/s, km/s or ft/s; left out, m/s, and values that look like km/s are refused", CHOICE("m/s|km/s|ft/s"), ABOUT(EARTH)) \
    X(DENSITY_UNIT, "model.density_unit", NULL, "kg/m3", \
      "kg/m3 or g/cm3; left out, kg/m3, and values that look like g/cm3 are refused", CHOICE("kg/m3|g/cm3|g/cc"), ABOUT(EARTH)) \
    X(ANGLE_UNIT, "model.angle_unit", NULL, "degrees", \
      "degrees or radians; left out, degrees, and files that look like radians are refused", \
      CHOICE("degrees|radians|deg|rad"), ABOUT(EARTH)) \
    X(AXES, "model.axes", NULL, "xyz", \
      "order of the axes in raw, .npy and RSF files, slowest first: any order of xyz, or xz or zx; by default xyz or xz", \
      CHOICE("xyz|xzy|yxz|yzx|zxy|zyx|xz|zx"), ABOUT_STORAGE) \
    X(BYTE_ORDER, "model.byte_order", NULL, "big", \
      "of raw files, which hold float32: little or big; left out, little, and files that look big-endian are refused", \
      CHOICE("little|big"), ABOUT_STORAGE) \
    X(CLAMP, "model.clamp", "no", "yes", "move delta into its range where it is outside, instead of refusing", BOOLEAN, ABOUT(EARTH)) \
    X(FLIP_TILT, "model.flip_tilt", "no", "yes", "change the sign of the tilt", BOOLEAN, ABOUT(EARTH)) \
    X(AZIMUTH_FROM, "model.azimuth_convention", "grid", "compass", \
      "grid: from the grid's x axis toward its y axis; world: the same for the positions' axes; compass: clockwise from north", \
      CHOICE("grid|world|compass"), ABOUT(EARTH)) \
    X(WATER, "model.isotropic_water", "no", "yes", \
      "make nodes isotropic where vp is at most this many m/s; yes is 1550", NUMBER, POSITIVE, .words = "no|yes", ABOUT(EARTH)) \
    X(SMOOTHING, "model.smooth_anellipticity", "no", "yes", \
      "average epsilon - delta over this many metres, by moving delta, so that its jumps reflect less; yes is half a wavelength", \
      NUMBER, POSITIVE, .words = "no|yes", ABOUT(EARTH)) \
    \
    X(DURATION, "time.duration", NULL, "2.0", "seconds to record; this or steps is required", \
      NUMBER, POSITIVE, .group = TTIW_GROUP_LENGTH, ABOUT(EARTH)) \
    X(STEPS, "time.steps", NULL, "200", "in place of duration: time levels to record, which last (steps - 1) dt", \
      NUMBER, WHOLE(1, 1e9), .group = TTIW_GROUP_LENGTH, ABOUT(EARTH)) \
    X(DT, "time.dt", "auto", "0.001", \
      "time step in seconds; auto is 0.98 of the stable limit if dispersion is removed, and otherwise 0.9, or with " \
      "collocated less, for 0.1% in speed", NUMBER, POSITIVE, AUTO) \
    X(REMOVE_DISPERSION, "time.remove_dispersion", NULL, "yes", \
      "take the error of the time steps out of the traces, though not out of snapshots; left out, yes for solver.accuracy", \
      BOOLEAN, ABOUT(EARTH)) \
    X(ALLOW_UNSTABLE, "time.allow_unstable", "no", "yes", "accept a dt above the proven limit", BOOLEAN, ABOUT(EARTH)) \
    X(START, "time.start", "rest", "random", "rest, or random for a benchmark's wavefield, which needs no source", \
      CHOICE("rest|random"), ABOUT(SHOTS)) \
    \
    X(LAYER, "boundary.layer", NULL, "thin", \
      "the absorbing layer: sponge, or thin, which needs the collocated scheme; left out, thin for solver.accuracy", \
      CHOICE("sponge|thin"), ABOUT(EARTH)) \
    X(ABSORBING, "boundary.absorbing", "auto", "40", \
      "cells added on each side to absorb waves; 0 for none; auto is four peak wavelengths of sponge, or 12 to 25 cells " \
      "of thin layer", NUMBER, WHOLE(0, 1e5), AUTO) \
    X(FREE_SURFACE, "boundary.free_surface", "no", "yes", "zero pressure on the top plane of nodes", BOOLEAN) \
    X(APERTURE, "boundary.aperture", "whole", "2000", \
      "metres of model to keep in x and y around each shot's sources and receivers, or whole", \
      NUMBER, RANGE(0, 1e9), .words = "whole", ABOUT(EARTH)) \
    \
    X(SOURCE_POSITION, "source.position", NULL, "2000 0 25", \
      "x y z of one shot; this, line, patch or file is required", POINT, .group = TTIW_GROUP_SOURCE, ABOUT(SHOTS)) \
    X(SOURCE_LINE, "source.line", NULL, "500 0 25  3500 0 25  31", "x y z of the first, x y z of the last, and how many", \
      LINE, .group = TTIW_GROUP_SOURCE, ABOUT(SHOTS)) \
    X(SOURCE_PATCH, "source.patch", NULL, "0 0 25  900 400 25  10 5", \
      "x y z of two opposite corners at one depth, and how many along x and along y", PATCH, .group = TTIW_GROUP_SOURCE, ABOUT(SHOTS)) \
    X(SOURCE_FILE, "source.file", NULL, "shots.csv", \
      "a table of x, y, z and optionally shot, amplitude and delay; an SPS file; or shot records in SEG-Y or SU, which by default " \
      "give the receivers too", \
      PATH, .takes_array = true, .group = TTIW_GROUP_SOURCE, ABOUT(SHOTS)) \
    X(SOURCE_DEPTH_FROM, "source.depth_from", "auto", "water_depth", "as receivers.depth_from", \
      CHOICE("auto|elevation|water_depth|datum"), ABOUT_STORAGE) \
    X(SIMULTANEOUS, "source.simultaneous", "no", "yes", "fire all sources together, as one shot", BOOLEAN, ABOUT(SHOTS)) \
    X(SHOTS, "source.shots", "all", "101 200", "model only the shots numbered FIRST LAST [STEP], or one, or all", \
      COUNTS(1 << 1 | 1 << 2 | 1 << 3), WHOLE(-2147483647.0, 2147483647.0), .words = "all", ABOUT(EARTH)) \
    X(WAVELET, "source.wavelet", "ricker", "signature.sgy", \
      "ricker, or a file of one trace: SEG-Y, SU, RSF, .npy, or a table of amplitudes or of times and amplitudes", \
      PATH, .words = "ricker", .takes_array = true, ABOUT(EARTH)) \
    X(FREQUENCY, "source.frequency", NULL, "15", \
      "peak frequency in Hz; required for ricker, and otherwise by default the wavelet's own", NUMBER, POSITIVE, ABOUT(EARTH)) \
    X(WAVELET_INTERVAL, "source.sample_interval", NULL, "0.002", \
      "seconds between a wavelet file's samples; needed unless the file holds it", NUMBER, POSITIVE, ABOUT(EARTH)) \
    X(DELAY, "source.delay", "auto", "0.1", \
      "time of a Ricker's peak, auto being 1.5 periods; or of a file's first sample, auto being the file's own; " \
      "what comes before time zero is fired too, so 0 makes a Ricker zero-phase", \
      NUMBER, RANGE(-1e6, 1e6), AUTO, ABOUT(EARTH)) \
    X(AMPLITUDE, "source.amplitude", "1", "1000", "multiplies the wavelet", NUMBER, RANGE(-1e30, 1e30), ABOUT(EARTH)) \
    X(FORCE, "source.force", "none", "z", \
      "x, y or z: the wavelet is a force in newtons along that axis of the grid; none is a source of pressure", \
      CHOICE("none|x|y|z"), ABOUT(EARTH)) \
    \
    X(RECEIVER_POSITION, "receivers.position", NULL, "2500 0 25", \
      "x y z of one receiver; this, line, patch or file is required", POINT, .group = TTIW_GROUP_RECEIVERS, ABOUT(SHOTS)) \
    X(RECEIVER_LINE, "receivers.line", NULL, "0 0 25  4000 0 25  161", "as source.line", \
      LINE, .group = TTIW_GROUP_RECEIVERS, ABOUT(SHOTS)) \
    X(RECEIVER_PATCH, "receivers.patch", NULL, "0 0 25  900 400 25  37 17", "as source.patch", \
      PATCH, .group = TTIW_GROUP_RECEIVERS, ABOUT(SHOTS)) \
    X(RECEIVER_FILE, "receivers.file", NULL, "receivers.csv", \
      "a table of x, y, z and optionally shot; an SPS file; or shot records in SEG-Y or SU", \
      PATH, .takes_array = true, .group = TTIW_GROUP_RECEIVERS, ABOUT(SHOTS)) \
    X(RELATION, "receivers.relation", NULL, "survey.xps", \
      "an SPS file that says which receivers record each shot; with `migrate`, the three SPS files place the traces", \
      PATH, ABOUT(EARTH)) \
    X(RECEIVER_DEPTH_FROM, "receivers.depth_from", "auto", "water_depth", \
      "the field of trace headers or SPS that gives z: elevation, water_depth or datum; auto is elevation, with a " \
      "warning if only another is filled in", CHOICE("auto|elevation|water_depth|datum"), ABOUT_STORAGE) \
    X(COMPONENT, "receivers.component", NULL, "pressure vz", \
      "what is recorded, or taken from shot records: any of pressure, vx, vy and vz, which are particle velocities along " \
      "the grid's axes; left out, pressure", CHOICES("pressure|vx|vy|vz"), ABOUT(EARTH)) \
    X(RECIPROCAL, "receivers.reciprocal", "no", "yes", \
      "fire from each receiver and record at the sources, which gives the same traces, and is faster for a few nodes " \
      "under many shots; source.shots then counts the receivers", BOOLEAN, ABOUT(EARTH)) \
    X(MOVING, "receivers.moving", "no", "yes", "x and y are offsets from each shot's first source; z stays a depth", BOOLEAN, ABOUT(SHOTS)) \
    X(OUTSIDE, "receivers.outside", "refuse", "drop", "what to do with receivers outside the model: refuse or drop", \
      CHOICE("refuse|drop"), ABOUT(EARTH)) \
    \
    X(INLINE_BYTE, "segy.inline_byte", NULL, "9", \
      "where a volume's trace headers hold the inline number; by default 189, and in SU nowhere", HEADER_BYTE, ABOUT_STORAGE) \
    X(CROSSLINE_BYTE, "segy.crossline_byte", "193", "21", "the same for the crossline number", HEADER_BYTE, ABOUT_STORAGE) \
    X(X_BYTE, "segy.x_byte", "auto", "181", "the same for x; auto tries 181, 73 and 81", HEADER_BYTE, AUTO, ABOUT_STORAGE) \
    X(Y_BYTE, "segy.y_byte", "auto", "185", "the same for y; auto is 4 past x", HEADER_BYTE, AUTO, ABOUT_STORAGE) \
    X(SHOT_BYTE, "segy.shot_byte", "9", "17", "where shot records hold the shot number", HEADER_BYTE, ABOUT_STORAGE) \
    X(COORDINATE_SCALAR, "segy.coordinate_scalar", "auto", "-100", \
      "in place of the headers' own: multiplies x and y, or divides them if negative", NUMBER, RANGE(-1e9, 1e9), AUTO, ABOUT_STORAGE) \
    X(ELEVATION_SCALAR, "segy.elevation_scalar", "auto", "-100", "the same for depths and elevations", \
      NUMBER, RANGE(-1e9, 1e9), AUTO, ABOUT_STORAGE) \
    X(ELEVATIONS, "segy.elevations", "auto", "up", \
      "whether elevations count up or down; auto is down if the model lies below z = 0 and they are positive", \
      CHOICE("auto|up|down"), ABOUT_STORAGE) \
    X(INTERVAL_FROM, "segy.sample_interval", "auto", "traces", \
      "which header has the right interval: binary or traces; auto refuses a file in which they differ", \
      CHOICE("auto|binary|traces"), ABOUT_STORAGE) \
    X(SAMPLE_FORMAT, "segy.sample_format", "auto", "ieee", \
      "of 4-byte floats: ibm, ieee, or header for what each file says; auto refuses a file that looks mislabelled", \
      CHOICE("auto|header|ibm|ieee"), ABOUT_STORAGE) \
    X(SU_BYTE_ORDER, "segy.su_byte_order", "little", "big", \
      "of the SU files that are written: little, or big for a Seismic Unix built with XDR; either is read", \
      CHOICE("little|big"), ABOUT(ANY_FILE)) \
    \
    X(ACCURACY, "solver.accuracy", NULL, "2%", \
      "the error wanted in the traces, from 0.5% to 20%, or none; it chooses the scheme, weights, spacing, layer and time " \
      "step, but for any that the job sets; left out, 5% for `invert`", NUMBER, RANGE(0.005, 0.2), .percent = true, .words = "none", ABOUT(EARTH)) \
    X(BACKEND, "solver.backend", "auto", "openmp", "a name from `ttiwave backends`, or auto for the fastest usable one", WORD) \
    X(DEVICE, "solver.device", "auto", "1", \
      "which of the backend's devices, from 0; auto is the first, or under MPI the next for each rank on a host", NUMBER, WHOLE(0, 1e4), AUTO) \
    X(ORDER, "solver.order", "8", "4", "of the spatial differences: even, from 2 to 16", NUMBER, WHOLE(2, 16)) \
    X(SCHEME, "solver.scheme", "staggered", "collocated", \
      "staggered, as published; or collocated, of order 8 only, which is far more accurate in tilted or layered rock; " \
      "left out, collocated for solver.accuracy", \
      CHOICE("staggered|collocated")) \
    X(WEIGHTS, "solver.weights", "taylor", "fit3.5", \
      "of the collocated scheme: taylor, or fit4.0, fit3.5 or fit3.2, which carry waves down to that many cells a " \
      "wavelength; left out, solver.accuracy chooses", \
      CHOICE("taylor|fit4.0|fit3.5|fit3.2"), ABOUT(EARTH)) \
    X(MESH_SPACING, "solver.spacing", "auto", "20 20 15", \
      "compute at this spacing, one value or three, with z's at the top, while outputs stay on the model's grid; auto is " \
      "that grid's, or what solver.accuracy needs", COUNTS(1 << 1 | 1 << 2 | 1 << 3), POSITIVE, AUTO, ABOUT(EARTH)) \
    X(FINEST_SPACING, "solver.finest_spacing", "auto", "2.5", \
      "the finest spacing that solver.accuracy may choose, one value or three; auto is half the model's", \
      COUNTS(1 << 1 | 1 << 2 | 1 << 3), POSITIVE, AUTO, ABOUT(EARTH)) \
    X(STRETCH, "solver.stretch", NULL, "yes", \
      "let the spacing along z grow with the slowest speed below each depth, which needs the collocated scheme; left out, " \
      "yes for solver.accuracy unless grid.resample is set", BOOLEAN, ABOUT(EARTH)) \
    X(QP_WEIGHTING, "solver.qp_weighting", "no", "yes", \
      "inject and record the mix of both fields that a qP wave has, which weakens the slow wave in anelliptic rock", BOOLEAN) \
    X(INTERPOLATION, "solver.interpolation", "sinc", "linear", "of sources and receivers: sinc or linear", \
      CHOICE("sinc|linear")) \
    X(ADAPTIVE, "solver.adaptive", "yes", "no", \
      "step only the box that waves can have reached, and from which they can still reach a receiver", BOOLEAN) \
    X(BATCH, "solver.batch", "auto", "16", "the most shots that a GPU steps together, if the grid is small", \
      NUMBER, WHOLE(1, 4096), AUTO) \
    X(THREADS, "solver.threads", "auto", "8", \
      "the most threads on the CPU, for set-up and for a backend that runs there; auto is one for each core, or as " \
      "OMP_NUM_THREADS says", NUMBER, WHOLE(1, 1024), AUTO) \
    X(PLUGIN_PATH, "solver.plugin_path", NULL, "plugins", "directories to search first for plugins, separated by colons", \
      .kind = TTIW_KIND_PATH_LIST) \
    X(DEBUG, "solver.debug", "no", "yes", "finish and check each launch on the device before the next", BOOLEAN) \
    \
    X(MEMORY, "imaging.memory", "auto", "20", \
      "gigabytes for the forward wavefield of a gradient or a migration; auto is most of what is free", NUMBER, POSITIVE, AUTO) \
    X(STORAGE, "imaging.storage", "auto", "checkpoints", \
      "keep all of it on the device, stream it to the host, or recompute it from checkpoints; auto takes the fastest that fits", \
      CHOICE("auto|device|host|checkpoints")) \
    X(STORAGE_ERROR, "imaging.error", "auto", "1%", \
      "the error that subsampling and compressing it may add to a gradient or an image, from 0.1% to 10%, or none; auto " \
      "is half of solver.accuracy, or none if that is not set, if storage or subsample is, or if the wavefield is small", \
      NUMBER, RANGE(0.001, 0.1), .percent = true, .words = "auto|none", ABOUT(IMAGE)) \
    X(SUBSAMPLE, "imaging.subsample", "1", "auto", \
      "correlate every this many steps; above 1 the result is approximate; auto is the most that the wavelet allows, " \
      "which is also the default if imaging.error allows any", \
      NUMBER, WHOLE(1, 1e6), AUTO, ABOUT(IMAGE)) \
    \
    X(DATA, "migration.data", NULL, "shots.sgy", \
      "shot records in SEG-Y or SU, or a pattern such as shot_*.sgy, whose headers replace the job's sources and receivers; required by `migrate`", PATH, ABOUT(IMAGE)) \
    X(POINT_SOURCES, "migration.point_sources", "no", "yes", \
      "the records are of point sources, as in the field; in a 2-D model, correct their phase and spreading to a line source's", \
      BOOLEAN, ABOUT(IMAGE)) \
    X(MIRROR, "migration.mirror", "no", "yes", \
      "image the waves that reach seabed receivers from the sea surface, as if those lay as far above it", BOOLEAN, ABOUT(IMAGE)) \
    X(MUTE_SPEED, "migration.mute_speed", "auto", "1500", \
      "of the direct arrival, in m/s; none keeps the whole record; auto removes the arrival that the model predicts, but " \
      "output.image is muted at the source's vp where receivers are within a wavelength of its depth", \
      NUMBER, RANGE(20, 1e12), .words = "auto|none", ABOUT(IMAGE)) \
    X(MUTE_DELAY, "migration.mute_delay", "auto", "0.1", \
      "seconds from the direct arrival's peak to where the mute has ended; auto is 1.5 periods", NUMBER, RANGE(-1e6, 1e6), AUTO, ABOUT(IMAGE)) \
    X(OFFSETS, "migration.offsets", NULL, "0 2000", "the least and the greatest offset to migrate, in metres; by default all", \
      COUNTS(1 << 2), RANGE(0, 1e12), ABOUT(IMAGE)) \
    X(BAND, "migration.band", NULL, "3 6 30 40", \
      "four corners of a zero-phase band-pass for the records, in Hz; or the middle two, with ramps of half an octave", \
      COUNTS(1 << 2 | 1 << 4), RANGE(0, 1e12), ABOUT(IMAGE)) \
    \
    X(GATHERS_BY, "gathers.by", "angle", "offset", "what output.gathers are sorted by: reflection angle or surface offset", \
      CHOICE("angle|offset"), ABOUT(IMAGE)) \
    X(GATHER_LINE, "gathers.line", NULL, "500 0  3500 0  7", \
      "x y of the first place, x y of the last, and how many; in 2-D y may be left out; by default nine across the survey", \
      COUNTS(1 << 3 | 1 << 5), RANGE(-1e12, 1e12), .group = TTIW_GROUP_GATHERS, ABOUT(IMAGE)) \
    X(GATHER_FILE, "gathers.file", NULL, "places.csv", "a table of the places' x and y", PATH, .group = TTIW_GROUP_GATHERS, ABOUT(IMAGE)) \
    X(GATHER_LARGEST, "gathers.largest", "auto", "45", \
      "the last trace's angle in degrees, or its offset in metres; auto is 60 degrees, or the largest offset", \
      NUMBER, POSITIVE, AUTO, ABOUT(IMAGE)) \
    X(GATHER_STEP, "gathers.step", "auto", "5", \
      "between traces, in the same unit; auto is 2 degrees, or a round offset that the spacing of the shots can fill", \
      NUMBER, POSITIVE, AUTO, ABOUT(IMAGE)) \
    X(SUBSURFACE_OFFSET, "gathers.subsurface_offset", "auto", "400", \
      "metres to either side of a place over which angles are measured; more is sharper and slower; auto is three " \
      "wavelengths in 2-D, and two in 3-D", NUMBER, POSITIVE, AUTO, ABOUT(IMAGE)) \
    \
    X(INVERSION_DATA, "inversion.data", NULL, "records.sgy", "shot records, as migration.data; required by `invert`", PATH, ABOUT(INVERSION)) \
    X(INVERSION_POINT_SOURCES, "inversion.point_sources", "no", "yes", "as migration.point_sources", BOOLEAN, ABOUT(INVERSION)) \
    X(METHOD, "inversion.method", "waveform", "migration", \
      "waveform, for full-waveform inversion; or migration, for a reflectivity by least squares", \
      CHOICE("waveform|migration"), ABOUT(INVERSION)) \
    X(BORN, "inversion.born", "no", "yes", \
      "a migration models only single scattering in the job's model, and so explains no multiples", BOOLEAN, ABOUT(INVERSION)) \
    X(FREQUENCIES, "inversion.frequencies", "auto", "3 5 7", \
      "the top of each band in turn, in Hz; auto is 0.3, 0.5 and 0.8 of the wavelet's peak, or for a migration one band " \
      "with all of it", COUNTS(~1u), POSITIVE, AUTO, ABOUT(INVERSION)) \
    X(LOWEST_FREQUENCY, "inversion.lowest_frequency", NULL, "2", "the bottom of every band, in Hz; by default there is none", \
      NUMBER, POSITIVE, ABOUT(INVERSION)) \
    X(ITERATIONS, "inversion.iterations", "10", "10 7 5", "in every band, or in each", COUNTS(~1u), WHOLE(1, 1e4), ABOUT(INVERSION)) \
    X(PARAMETERS, "inversion.parameters", "vp", "vp epsilon", "what is solved for: any of vp, density, epsilon, anellipticity and tilt", \
      CHOICES("vp|density|epsilon|anellipticity|tilt"), ABOUT(INVERSION)) \
    X(MISFIT, "inversion.misfit", "least_squares", "adaptive normalised", \
      "least_squares; normalised, which ignores each trace's amplitude; or adaptive, which resists cycle skipping. Give " \
      "one for each band, and the last serves for the rest", CHOICES("least_squares|normalised|adaptive"), ABOUT(INVERSION)) \
    X(ESTIMATE_WAVELET, "inversion.estimate_wavelet", "no", "yes", \
      "fit each shot's wavelet to its records, so that the job's own need only cover the bands", BOOLEAN, ABOUT(INVERSION)) \
    X(VP_BOUNDS, "inversion.vp_bounds", "auto", "1450 5000", \
      "the least and the greatest vp, in m/s; auto is 0.9 of the start's least and 1.5 times its greatest", \
      COUNTS(1 << 2), POSITIVE, AUTO, ABOUT(INVERSION)) \
    X(DENSITY_BOUNDS, "inversion.density_bounds", "auto", "1000 2800", "the same for density, in kg/m3", \
      COUNTS(1 << 2), POSITIVE, AUTO, ABOUT(INVERSION)) \
    X(EPSILON_BOUNDS, "inversion.epsilon_bounds", "auto", "0 0.3", "the same for epsilon; auto is 0 to 0.5, or as far as the start goes", \
      COUNTS(1 << 2), RANGE(-0.5, 10), AUTO, ABOUT(INVERSION)) \
    X(ANELLIPTICITY_BOUNDS, "inversion.anellipticity_bounds", "auto", "0 0.15", \
      "the same for epsilon - delta, at the start's epsilon; auto is 0 to 0.3, or as far as the start goes", \
      COUNTS(1 << 2), RANGE(0, 10), AUTO, ABOUT(INVERSION)) \
    X(TILT_BOUNDS, "inversion.tilt_bounds", "auto", "-45 45", "the same for the tilt, in degrees; auto is none", \
      COUNTS(1 << 2), RANGE(-360, 360), AUTO, ABOUT(INVERSION)) \
    X(FIXED_WATER, "inversion.water_speed", "1550", "none", \
      "hold each column fixed from the top down, for as long as the start's vp is at most this many m/s; or none", \
      NUMBER, POSITIVE, .words = "none", ABOUT(INVERSION)) \
    X(MASK, "inversion.mask", "1", "mask.npy", \
      "from 0, where the model is held, to 1, where it is free; given as a model property is", PROPERTY, ABOUT(INVERSION)) \
    X(UPDATE_SMOOTHING, "inversion.smoothing", "auto", "200 50", \
      "metres over which updates are smoothed, as a Gaussian's deviation: one value, or horizontal and vertical; auto " \
      "follows each band's wavelength", COUNTS(1 << 1 | 1 << 2), RANGE(0, 1e12), AUTO, ABOUT(INVERSION)) \
    X(INVERSION_OFFSETS, "inversion.offsets", NULL, "300 6000", "the least and the greatest offset to fit, in metres; by default all", \
      COUNTS(1 << 2), RANGE(0, 1e12), ABOUT(INVERSION)) \
    X(TIMES, "inversion.times", NULL, "0 2.5", "the first and the last time to fit, in seconds; by default all", \
      COUNTS(1 << 2), RANGE(-1e6, 1e6), ABOUT(INVERSION)) \
    X(WINDOW_SPEED, "inversion.window_speed", NULL, "2000", "those times then count from the offset over this speed, in m/s", \
      NUMBER, RANGE(20, 1e12), ABOUT(INVERSION)) \
    X(OFFSET_POWER, "inversion.offset_power", "auto", "0", \
      "traces are weighted by this power of their offset; auto is 0.25 in 2-D and 0.5 in 3-D, and 0 for a migration", \
      NUMBER, RANGE(0, 4), AUTO, ABOUT(INVERSION)) \
    X(SUBSET, "inversion.shots_per_iteration", "all", "20", "how many shots each iteration draws at random, or all", \
      NUMBER, WHOLE(1, 1e9), .words = "all", ABOUT(INVERSION)) \
    X(KEEP_EVERY, "inversion.keep_every", "1", "5", "keep the model of every this many iterations, or none", \
      NUMBER, WHOLE(1, 1e9), .words = "none") \
    \
    X(DOMAINS, "parallel.domains", "1", "4", "MPI ranks that share one shot, each holding a slab of it", NUMBER, \
      WHOLE(1, 1e5)) \
    X(HALOS, "parallel.halos", "auto", "host", \
      "how domains on GPUs exchange halos. auto writes into the neighbour's device on one machine, and otherwise hands MPI " \
      "device memory if it says that it takes it; device always hands it that; host copies them through the host", \
      CHOICE("auto|device|host")) \
    X(DEVICES, "parallel.devices", NULL, "all", \
      "devices of this machine to share the shots among, without MPI: all, or their numbers as in solver.device", \
      COUNTS(~1u), WHOLE(0, 1e4), .words = "all") \
    \
    X(TRACES, "output.traces", NULL, "shot.npy", "file for the recorded traces: .npy, .sgy or .su; required by `run`", PATH, ABOUT(OUTPUT)) \
    X(SAMPLE_INTERVAL, "output.sample_interval", "auto", "0.004", \
      "seconds between samples; auto is dt for .npy, and a round interval that keeps the wavelet for SEG-Y and SU, or if " \
      "solver.accuracy chooses dt", \
      NUMBER, POSITIVE, AUTO, ABOUT(ANY_FILE)) \
    X(SNAPSHOTS, "output.snapshots", NULL, "movie.npy", "file for snapshots of the pressure: .npy or .rsf", PATH, ABOUT(OUTPUT)) \
    X(SNAPSHOT_INTERVAL, "output.snapshot_interval", NULL, "0.1", \
      "seconds between snapshots, rounded to whole steps; required with snapshots", NUMBER, POSITIVE) \
    X(SNAPSHOT_BOX, "output.snapshot_box", NULL, "0 500 0  4000 500 2000", \
      "x y z of two opposite corners of the box or slice to keep; by default the whole model", \
      COUNTS(1 << 4 | 1 << 6), RANGE(-1e12, 1e12)) \
    X(REFLECTIVITY, "output.reflectivity", NULL, "reflectivity.sgy", \
      "file for the migrated image as reflection coefficients: .sgy, .su, .rsf or .npy; `migrate` needs this or one of " \
      "the next two", PATH, ABOUT(OUTPUT)) \
    X(GATHERS, "output.gathers", NULL, "gathers.sgy", "file for common-image gathers, in the same formats", PATH, ABOUT(OUTPUT)) \
    X(IMAGE, "output.image", NULL, "image.sgy", \
      "file for the Laplacian of the cross-correlation image, over the illumination", PATH, ABOUT(OUTPUT)) \
    X(RAW_IMAGE, "output.raw_image", NULL, "raw.sgy", "for the stack as it is; by default the image's name with .raw put in", PATH, ABOUT(OUTPUT)) \
    X(ILLUMINATION, "output.illumination", NULL, "light.sgy", \
      "for the sources' energy; by default the image's name with .illumination put in", PATH, ABOUT(OUTPUT)) \
    X(MODEL, "output.model", NULL, "inverted.npy", \
      "file for an inversion's vp or reflectivity: .sgy, .su, .rsf or .npy; other properties go beside it; required by `invert`", \
      PATH, ABOUT(OUTPUT)) \
    X(RESUME, "output.resume", "yes", "no", "go on from the shots or iterations that a stopped run finished; no discards them", BOOLEAN)
// clang-format on

#define TTIW_KEY_ENUM(identifier, ...) TTIW_KEY_##identifier,
typedef enum { TTIW_KEYS(TTIW_KEY_ENUM) TTIW_KEY_COUNT } ttiw_key;

extern const ttiw_key_rule ttiw_key_rules[TTIW_KEY_COUNT];

/* The key of this name, in lower case, or TTIW_KEY_COUNT. */
ttiw_key ttiw_key_find(const char *name);
const char *ttiw_key_nearest(const char *name);

#endif
