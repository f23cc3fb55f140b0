/* Volumes, written in each format and read back. tests/test_models.py has files from other programs. */
#include <unistd.h>

#include "io/draft.h"
#include "io/writer.h"
#include "support/checks.h"

enum { NX = 4, NY = 3, NZ = 5 };

static const ttiw_grid turned = {{NX, NY, NZ}, {12.5, 25, 4}, {5000, 7000, 0}, 90};

static float value_at(int64_t x, int64_t y, int64_t z)
{
    return (float)(1500 + 100 * x + 10 * y + z);
}

/* The last plane goes first, as it may when several processes write. */
static void write_volume(const char *path, const ttiw_grid *grid)
{
    ttiw_dataset dataset = {.format = ttiw_format_of(path), .description = "a test\n"};
    TTIW_SCOPED_WRITER ttiw_writer writer = {0};
    TTIW_SCOPED_DRAFT ttiw_draft draft = {0};
    assert_ok(ttiw_add_grid_axes(test_context, grid, &dataset));
    assert_ok(ttiw_writer_create(test_context, &dataset, &writer));
    assert_ok(ttiw_draft_open(test_context, path, &draft));
    for (int64_t trace = writer.traces - 1; trace >= 0; trace--) {
        const int64_t x = trace / grid->shape[1], y = trace % grid->shape[1];
        const ttiw_trace_header header = ttiw_grid_trace_header(grid, x, y);
        float samples[NZ];
        for (int z = 0; z < NZ; z++)
            samples[z] = value_at(x, y, z);
        assert_ok(ttiw_writer_put(test_context, &writer, &draft.file, trace, 1, &header, samples));
    }
    assert_ok(ttiw_draft_publish(test_context, &draft, ttiw_writer_offset(&writer, writer.traces)));
}

static void assert_holds(const ttiw_volume *volume, const int64_t shape[3])
{
    assert_memory_equal(volume->grid.shape, shape, 3 * sizeof *shape);
    const ttiw_box boxes[] = {ttiw_whole_box(shape), {{1, shape[1] - 1, 2}, {3, shape[1], 4}}};
    for (size_t k = 0; k < TTIW_LENGTH(boxes); k++) {
        double values[NX * NY * NZ] = {0}, *value = values;
        assert_int_equal(ttiw_volume_read(volume, &boxes[k], values), 0);
        TTIW_FOR_EACH_NODE(node, boxes[k])
            assert_near(*value++, value_at(node[0], node[1], node[2]), 0);
    }
}

static void assert_comes_back(const char *path, const ttiw_grid *grid, bool with_its_place)
{
    write_volume(path, grid);
    TTIW_SCOPED_VOLUME ttiw_volume volume = {0};
    ttiw_file_hints hints = {.crossline_byte = 193};
    memcpy(hints.shape, grid->shape, ttiw_format_of(path) == TTIW_RAW ? sizeof hints.shape : 0);
    assert_ok(ttiw_volume_open(test_context, path, &hints, &volume));
    assert_holds(&volume, grid->shape);
    for (int a = 0; a < 3 && with_its_place; a += grid->shape[1] > 1 ? 1 : 2) {
        assert_near(volume.grid.spacing[a], grid->spacing[a], 1e-9);
        assert_near(volume.grid.origin[a], grid->origin[a], 1e-9);
        assert_near(volume.grid.rotation, grid->rotation, 1e-9);
    }
}

TEST(a_volume_comes_back_from_each_format)
{
    assert_comes_back("volume.bin", &turned, false);
    assert_comes_back("volume.npy", &turned, false);
    assert_comes_back("volume.rsf", &turned, true);
    assert_comes_back("volume.sgy", &turned, true);
}

TEST(a_section_comes_back_from_each_format)
{
    const ttiw_grid section = {{NX, 1, NZ}, {12.5, 12.5, 4}, {250, 0, 0}};
    assert_comes_back("section.npy", &section, false);
    assert_comes_back("section.rsf", &section, true);
    assert_comes_back("section.sgy", &section, true);
    assert_comes_back("section.su", &section, true);
}

TEST(a_file_with_an_unknown_extension_is_recognised_by_its_contents)
{
    write_volume("volume.npy", &turned);
    assert_int_equal(link("volume.npy", "volume.dat"), 0);
    TTIW_SCOPED_VOLUME ttiw_volume volume = {0};
    assert_ok(ttiw_volume_open(test_context, "volume.dat", &(ttiw_file_hints){0}, &volume));
    assert_holds(&volume, turned.shape);
}

TEST(a_file_that_is_cut_short_is_refused_by_name)
{
    static const char *const paths[] = {"cut.npy", "cut.rsf", "cut.sgy"};
    for (size_t k = 0; k < TTIW_LENGTH(paths); k++) {
        write_volume(paths[k], &turned);
        TTIW_SCOPED_FILE ttiw_file file = {0};
        assert_ok(ttiw_file_open(test_context, paths[k], &file));
        assert_int_equal(truncate(paths[k], file.size - 4), 0);
        TTIW_SCOPED_VOLUME ttiw_volume volume = {0};
        assert_refused(ttiw_volume_open(test_context, paths[k], &(ttiw_file_hints){.crossline_byte = 193}, &volume),
                       paths[k]);
    }
}

TEST(an_array_is_read_in_any_order_of_axes)
{
    float stored[NZ][NX][NY];
    const ttiw_box whole = ttiw_whole_box(turned.shape);
    TTIW_FOR_EACH_NODE(node, whole)
        stored[node[2]][node[0]][node[1]] = value_at(node[0], node[1], node[2]);
    ttiw_volume volume = ttiw_volume_of_array(&(ttiw_array){
        .type = TTIW_FLOAT32, .data = stored, .rank = 3, .shape = {NZ, NX, NY}, .strides = {(int64_t)NX * NY, NY, 1}});
    assert_ok(ttiw_volume_arrange(test_context, &volume, "zxy"));
    assert_holds(&volume, turned.shape);
    assert_int_equal(ttiw_volume_fastest_axis(&volume), 1);
}

TEST(su_cannot_hold_a_volume)
{
    assert_refused(ttiw_add_grid_axes(test_context, &turned, &(ttiw_dataset){.format = TTIW_SU}), "3-D");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENTRY(a_volume_comes_back_from_each_format),
        ENTRY(a_section_comes_back_from_each_format),
        ENTRY(a_file_with_an_unknown_extension_is_recognised_by_its_contents),
        ENTRY(a_file_that_is_cut_short_is_refused_by_name),
        ENTRY(an_array_is_read_in_any_order_of_axes),
        ENTRY(su_cannot_hold_a_volume),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
