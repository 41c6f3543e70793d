"""libkernweave-io against h5py and VTK, called through ctypes from an empty folder."""

import ctypes as c
import math
import os
import subprocess
import sys
import unittest
from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOImage import vtkPNGReader

TYPES = [np.dtype(code) for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]]
HALF = np.dtype("f2")
DARK, BRIGHT, MIDDLE, RED = (68, 1, 84), (253, 231, 37), (33, 145, 140), (255, 0, 0)


class Handle(c.c_void_p):
    """Stays a pointer when it is returned."""


class Shape(c.Structure):
    _fields_ = (
        ("rank", c.c_int32),
        ("components", c.c_int32),
        ("extent", c.c_int64 * 3),
        ("halo", c.c_int32 * 3),
        ("reserved", c.c_int32 * 5),
    )


class Slice(c.Structure):
    _fields_ = (("axis", c.c_int32), ("index", c.c_int64))


kw = c.CDLL(os.environ["KW_BUILD"] + "/libkernweave-io.so")
kw.kw_error.restype = c.c_char_p
for maker in ["open", "array_wrap", "array_view", "array_component", "scalar_new"]:
    getattr(kw, "kw_" + maker).restype = Handle


def shape_of(extents, halo=0, components=1):
    spare = 3 - len(extents)
    return Shape(len(extents), components, (*extents, *[1] * spare), (halo,) * len(extents))


def listed(kind, *values):
    return (kind * len(values))(*values)


def counting(*lengths, dtype="f4"):
    return np.arange(math.prod(lengths)).reshape(lengths).astype(dtype)


class Case(unittest.TestCase):
    def setUp(self):
        self.context = kw.kw_open(None)
        self.wrapped = []

    def tearDown(self):
        kw.kw_close(self.context)

    def ok(self, status):
        self.assertEqual(status, 0, kw.kw_error())

    def fails(self, status, words):
        self.assertNotEqual(status, 0)
        self.assertIn(words, kw.kw_error().decode())

    def wrap(self, name, values, halo=0, vector=False):
        self.wrapped.append(values)
        extents = [length - 2 * halo for length in reversed(values.shape[vector:])]
        shape = shape_of(extents, halo, len(values) if vector else 1)
        kind, memory = [*TYPES, HALF].index(values.dtype), Handle(values.ctypes.data)
        return kw.kw_array_wrap(self.context, name.encode(), kind, shape, memory)


class Checkpoints(Case):
    def test_h5py_reads_every_name(self):
        links = {"u": "u", "kg/m³": "kg%2Fm³", "5% a.b": "5% a.b", ".": "%2E", "%2F": "%252F"}
        names = [*links, *map(str, TYPES[len(links) :])]
        values = [counting(2, 7, 9, dtype=kind) for kind in TYPES]
        arrays = [self.wrap(n, v, halo=1, vector=True) for n, v in zip(names, values, strict=True)]
        first, step = listed(c.c_int64, 1, 1), listed(c.c_int64, 2, 1)
        view = kw.kw_array_view(arrays[1], b"view", shape_of([3, 2], 1, 2), first, step)
        kw.kw_array_component(view, b"y", 1)
        self.ok(kw.kw_scalar_set(kw.kw_scalar_new(self.context, b"t", 8), c.c_double(0.1)))
        self.ok(kw.kw_save(self.context, b"state.h5"))
        with h5py.File("state.h5") as file:
            self.assertEqual(dict(file.attrs), {"kernweave_format": 1})
            self.assertEqual(len(file), len(names) + 3)
            for name, expected in zip(names, values, strict=True):
                assert_array_equal(file[links.get(name, name)][...], expected, strict=True)
            assert_array_equal(file["u"].attrs["halo"], [1, 1])
            assert_array_equal(file["t"][()], np.float32(0.1), strict=True)
            assert_array_equal(file["view"], values[1][:, 1:5, 0:9:2])
            assert_array_equal(file["y"], values[1][1, 1:5, 0:9:2])
            self.assertEqual(file["view"].id.get_storage_size(), 0)

    def test_every_half_is_kept(self):
        bits = np.arange(1 << 16, dtype="u2")
        values = bits.copy().view(HALF)
        self.wrap("h", values)
        self.ok(kw.kw_save(self.context, b"state.h5"))
        with h5py.File("state.h5") as file:
            self.assertEqual(file["h"].dtype, HALF)
            assert_array_equal(file["h"][...].view("u2"), bits)
        values[:] = 0
        self.ok(kw.kw_load(self.context, b"state.h5"))
        assert_array_equal(values.view("u2"), bits)

    def test_edits_and_later_formats_are_noticed(self):
        values = counting(4)
        self.wrap("u", values)
        self.ok(kw.kw_save(self.context, b"state.h5"))
        with h5py.File("state.h5", "r+") as file:
            file["u"][0] = 7
            self.fails(kw.kw_load(self.context, b"state.h5"), "has not closed it")
        self.fails(kw.kw_load(self.context, b"state.h5"), "'u': its values are damaged")
        with h5py.File("state.h5", "r+") as file:
            del file["u"].attrs["checksum"]
        self.ok(kw.kw_load(self.context, b"state.h5"))
        assert_array_equal(values, [7, 1, 2, 3])
        with h5py.File("state.h5", "r+") as file:
            file.attrs["kernweave_format"] = 2
        self.fails(kw.kw_load(self.context, b"state.h5"), "it has format 2")

    def test_a_checkpoint_fills_an_array_of_another_halo_and_type(self):
        self.wrap("u", counting(7, 8), halo=2)
        self.ok(kw.kw_save(self.context, b"state.h5"))
        values = np.zeros((5, 6), "f8")
        self.ok(kw.kw_load_array(self.wrap("v", values, halo=1), b"state.h5", b"u"))
        assert_array_equal(values, np.pad(counting(7, 8)[2:-2, 2:-2], 1))


class Datasets(Case):
    def load(self, array, data, **options):
        with h5py.File("model.h5", "w") as file:
            file.create_dataset("model/speed", data=data, **options)
        return kw.kw_load_array(array, b"model.h5", b"/model/speed")

    def test_halves_round_to_nearest_even(self):
        halves = np.arange(0x7C00, dtype="u2").view(HALF).astype("f8")
        middles = (halves[1:] + halves[:-1]) / 2
        data = np.r_[halves, -middles, np.nextafter(middles, 0), middles * 1.0000001, 65519, np.inf]
        values = np.zeros(len(data), HALF)
        array = self.wrap("", values)
        self.ok(self.load(array, data))
        assert_array_equal(values, data.astype(HALF))
        data[5] = 65520
        self.fails(self.load(array, data), "[5] is 65520, which the type f16 cannot hold")

    def test_types_and_byte_orders(self):
        for kind in ["<f8", ">f8", ">f4", "f2", "g", ">i2", "u1", ">u8", "i8", "?"]:
            for own in ["f4", "f8", "i1", "u8"]:
                values, data = np.zeros((4, 6), own), counting(4, 6, dtype=kind)
                self.ok(self.load(self.wrap("", values), data))
                assert_array_equal(values, data)

    def test_compression(self):
        data = np.random.default_rng(1).integers(0, 9, (2, 300, 500)).repeat(2, 2).astype(">f8")
        data[0, :50] = 3
        for options in [
            {"compression": "gzip", "shuffle": True, "fletcher32": True},
            {"compression": "lzf"},
            {"compression": "lzf", "shuffle": True, "chunks": (1, 300, 7)},
            {"scaleoffset": 2},
        ]:
            values = np.zeros(data.shape, "f4")
            self.ok(self.load(self.wrap("", values, vector=True), data, **options))
            assert_array_equal(values, data)

    def test_an_unknown_filter_is_named(self):
        array = self.wrap("", counting(4))
        self.fails(self.load(array, counting(4), compression=399, allow_unknown_filter=True), "399")

    def test_halos_and_axes_of_one_cell(self):
        values = np.zeros((5, 6), "f4")
        array = self.wrap("", values, halo=1)
        self.ok(self.load(array, counting(1, 3, 1, 4, 1) + 1))
        assert_array_equal(values, np.pad(counting(3, 4) + 1, 1))
        self.ok(self.load(array, counting(5, 6)))
        assert_array_equal(values, counting(5, 6))

    def test_limits_of_types(self):
        largest = float(np.finfo("f4").max)
        for own, fitting, unfit in [
            ("f4", [0.1, np.nan, -np.inf, 1e-300, largest * (1 + 1e-9)], [1e39, -1e39]),
            ("u1", [0.0, 255.0], [256, -1, 2.5, np.nan, np.inf]),
            ("i1", [-128, 127], [128, -129]),
            ("i8", [2**63 - 1, -(2**63)], [2.0**63, np.uint64(2**63)]),
            ("u8", np.array([2**64 - 1, 1], "u8"), [2.0**64, -1]),
        ]:
            values = np.zeros(len(fitting), own)
            self.ok(self.load(self.wrap("", values), fitting))
            assert_array_equal(values, np.array(fitting).astype(own))
            for value in unfit:
                self.fails(self.load(self.wrap("", values[:1]), [value]), "cannot hold")

    def test_refusals_change_nothing(self):
        values, data = np.zeros((2, 400, 500), "i2"), np.ones((2, 400, 500))
        array = self.wrap("u", values, vector=True)
        self.fails(self.load(array, data.T), "(500, 400, 2), but")
        self.assertIn(b"needs (2, 400, 500): it is transposed", kw.kw_error())
        self.fails(self.load(array, data.swapaxes(1, 2)), "transposed")
        self.fails(self.load(array, np.moveaxis(data, 0, -1)), "its components come last")
        self.fails(self.load(array, data[0]), "its shape is (400, 500)")
        for other in [data + 1j, "text", h5py.Empty("f")]:
            self.fails(self.load(array, other), "real numbers")
        data[1, 399, 7] = 4e4
        self.fails(self.load(array, data), "value at [1, 399, 7] is 40000, which the type i16")
        self.fails(kw.kw_load_array(array, b"model.h5", b"model"), "it is a group")
        self.fails(kw.kw_load_array(array, b"model.h5", b"a/b"), "it has 'model'")
        self.fails(kw.kw_load_array(array, b"model.h5", None), "'u': the file has no such")
        self.assertFalse(values.any())


class Images(Case):
    def write(self, name, arrays, time, origin=None, spacing=None):
        handles = listed(Handle, *arrays)
        self.ok(
            kw.kw_write_vtk(name.encode(), handles, len(arrays), origin, spacing, c.c_double(time))
        )

    def read(self, arrays, time, origin=None, spacing=None):
        self.write("f.vtkhdf", arrays, time, origin, spacing)
        reader = vtkHDFReader()
        reader.SetFileName("f.vtkhdf")
        reader.Update()
        stated = reader.GetOutput().GetFieldData().GetArray("TimeValue")
        self.assertEqual(stated and stated.GetValue(0), None if math.isnan(time) else time)
        return reader.GetOutput()

    def test_halves_become_floats(self):
        values = np.arange(0x7C00, dtype="u2").view(HALF).reshape(124, 256)
        found = self.read([self.wrap("h", values)], 0).GetPointData().GetArray("h")
        assert_array_equal(vtk_to_numpy(found), values.astype("f4").ravel(), strict=True)

    def test_a_series_has_a_time_axis(self):
        Path("run").mkdir()
        u, v = counting(4, 5), counting(2, 4, 5, dtype="i2")
        arrays = [self.wrap("5%", u), self.wrap("v", v, vector=True)]
        times = []
        for time in [2, 10, 0.5]:
            u[0, 0], v[1, 3, 4] = time, 2 * time
            self.write(f"run/at {time}%b.vtkhdf", arrays, time, None, listed(c.c_double, 2, 3))
            self.ok(kw.kw_write_vtk_series(b"run/all.vtkhdf", b"*.vtkhdf"))
            Path("run").rename("moved")
            times = sorted([*times, time])
            reader = vtkHDFReader()
            reader.SetFileName("moved/all.vtkhdf")
            for wanted in times:
                reader.UpdateTimeStep(wanted)
                points = reader.GetOutput().GetPointData()
                assert_array_equal(vtk_to_numpy(points.GetScalars()), [wanted, *range(1, 20)])
                self.assertEqual(points.GetVectors().GetTuple(19), (19, 2 * wanted, 0))
            self.assertEqual(reader.GetOutput().GetSpacing(), (2, 3, 1))
            Path("moved").rename("run")
        steps = reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS())
        self.assertEqual(steps, (0.5, 2, 10))
        self.ok(kw.kw_write_vtk_series(b"run/all.vtkhdf", b"run/at*"))
        self.fails(kw.kw_write_vtk_series(b"run/at 2%b.vtkhdf", b"at*"), "one of the frames")
        self.fails(kw.kw_write_vtk_series(b"run/all.vtkhdf", b"x*"), "no frame")
        for fields, time, words in [
            (2, 2, "same time"),
            (1, 3, "'x': its grid or"),
            (2, math.nan, "with a time"),
        ]:
            self.write("run/x", arrays[:fields], time, None, listed(c.c_double, 2, 3))
            self.fails(kw.kw_write_vtk_series(b"run/all.vtkhdf", b"*"), words)

    def test_geometry_vectors_and_names(self):
        density, velocity = counting(32, 42, 52), counting(3, 30, 40, 50, dtype="f8")
        arrays = [self.wrap('<ρ> & "a.b"', density, 1), self.wrap("m/s", velocity, vector=True)]
        origin, spacing = listed(c.c_double, -1, 2, 3), listed(c.c_double, 0.5, 0.25, 2)
        image = self.read(arrays, 1.5, origin, spacing)
        self.assertEqual(image.GetBounds(), (-1, 23.5, 2, 11.75, 3, 61))
        scalars, vectors = image.GetPointData().GetScalars(), image.GetPointData().GetVectors()
        self.assertEqual((scalars.GetName(), vectors.GetName()), ('<ρ> & "a.b"', "m%2Fs"))
        assert_array_equal(vtk_to_numpy(scalars), density[1:-1, 1:-1, 1:-1].ravel(), strict=True)
        assert_array_equal(vtk_to_numpy(vectors), velocity.reshape(3, -1).T, strict=True)

    def test_every_rank_and_type(self):
        all_lengths = [
            (5,),
            (1,),
            (4, 5),
            (1, 5),
            (4, 1),
            (3, 4, 5),
            (1, 4, 5),
            (3, 1, 5),
            (3, 4, 1),
            (3, 1, 1),
        ]
        for lengths, kind in zip(all_lengths, TYPES, strict=True):
            for time in [math.nan, 0]:
                for components in [1, 2, 5]:
                    with self.subTest(lengths=lengths, time=time, components=components):
                        values = counting(components, *lengths, dtype=kind)
                        image = self.read([self.wrap("u", values, vector=True)], time)
                        self.assertEqual(image.GetDimensions(), (*lengths[::-1], 1, 1)[:3])
                        tuples = values.reshape(components, -1).T
                        if len(lengths) == components == 2:
                            tuples = np.pad(tuples, ((0, 0), (0, 1)))
                        read = vtk_to_numpy(image.GetPointData().GetArray("u"))
                        assert_array_equal(read.reshape(len(tuples), -1), tuples)


class Pictures(Case):
    def draw(self, array, where=None, ends=None):
        """The pixels from the bottom row up, and the stated range."""
        self.ok(kw.kw_write_png(b"f.png", array, where and c.byref(Slice(*where)), ends))
        reader = vtkPNGReader()
        reader.SetFileName("f.png")
        reader.Update()
        width, height, _ = reader.GetOutput().GetDimensions()
        pixels = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars())
        texts = {
            reader.GetTextKey(n): reader.GetTextValue(n)
            for n in range(reader.GetNumberOfTextChunks())
        }
        return pixels.reshape(height, width, 3), (float(texts["Low"]), float(texts["High"]))

    def test_halves_are_drawn_as_their_values(self):
        values = np.array([[-1.5, 6e-8, np.nan], [np.inf, 3.25, 1]], HALF)
        pixels, ends = self.draw(self.wrap("h", values))
        assert_array_equal(pixels, self.draw(self.wrap("x", values.astype("f4")))[0])
        self.assertEqual(ends, (-1.5, 3.25))

    def test_slices_and_colours(self):
        values = np.zeros((4, 4, 4), "f8")
        values[2, 0, 3], values[2, 3, 0], values[2, 1, 1] = 0.1, -0.1, np.nan
        values[2, 2, 2], values[0, 1, 3] = np.inf, 9
        array = self.wrap("ρ", values)
        pixels, ends = self.draw(array)
        self.assertEqual(ends, (-0.1, 0.1))
        self.assertIn("Title\0\0\0\0\0ρ".encode(), Path("f.png").read_bytes())
        cells = pixels[48::96, 48::96]
        assert_array_equal(
            cells[[0, 3, 1, 2, 0], [3, 0, 1, 2, 0]], [BRIGHT, DARK, RED, BRIGHT, MIDDLE]
        )
        bar = pixels[:, 400].astype(float) @ [0.2126, 0.7152, 0.0722]
        self.assertTrue((np.diff(bar[::8]) > 0).all())
        for where, cell in [((0, 3), (0, 1)), ((1, 1), (0, 3)), ((2, 0), (1, 3))]:
            pixels, ends = self.draw(array, where, listed(c.c_double, 0, 5))
            self.assertEqual(ends, (0, 5))
            bright = (pixels[48:384:96, 48:384:96] == BRIGHT).all(2)
            assert_array_equal(np.argwhere(bright), [cell])

    def test_vectors_constants_and_large_planes(self):
        vectors = np.array([[[3, 0]], [[4, 1]]], "i2")
        self.assertEqual(self.draw(self.wrap("", vectors, vector=True))[1], (1, 5))
        pixels, ends = self.draw(self.wrap("", np.ones((2, 2), "u1")))
        self.assertEqual((tuple(pixels[0, 0]), ends), (MIDDLE, (1, 1)))
        values = np.zeros((100, 4096), "f4")
        values[51, 1], values[98, 4094] = -1, 1
        pixels, ends = self.draw(self.wrap("", values))
        self.assertEqual((tuple(pixels[49, 2047]), ends), (BRIGHT, (-1, 1)))

    def test_a_curve_keeps_its_spike(self):
        values = np.zeros(512000, "f4")
        values[300001] = 2
        pixels, ends = self.draw(self.wrap("", values))
        self.assertEqual(ends, (0, 2))
        assert_array_equal(np.flatnonzero((pixels[380, :512] == DARK).all(1)), [300, 301])


class Silence(unittest.TestCase):
    def test_nothing_is_printed_after_damage_even_at_exit(self):
        script = """
import ctypes as c, pathlib, sys
kw = c.CDLL(sys.argv[1])
kw.kw_open.restype = c.c_void_p
context = c.c_void_p(kw.kw_open(None))
kw.kw_scalar_new(context, b"t", 9)
good = pathlib.Path(sys.argv[2]).read_bytes()
refused = 0
for at in range(0, len(good), 29):
    pathlib.Path(f"{at}.h5").write_bytes(good[:at] + bytes([good[at] ^ 255]) + good[at + 1:])
    refused += kw.kw_load(context, b"%d.h5" % at) != 0
sys.exit(not refused)
"""
        command = [sys.executable, "-c", script, kw._name, Path(__file__).with_name("format-1.h5")]
        run = subprocess.run(command, capture_output=True, check=False)
        self.assertEqual((run.returncode, run.stdout, run.stderr), (0, b"", b""))


unittest.main()
