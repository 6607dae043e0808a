#include "pool_lab/train/course.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "chart/chart.h"
#include "common/fail.h"
#include "common/progress.h"
#include "common/replace.h"
#include "document/document.h"
#include "pool_lab/train/alphas.h"
#include "pool_lab/train/splits.h"

enum {
    CURVE_POINTS = 10
};

static const struct document_kind PROGRESS = { "weir-pool-training", 1, "record of training",
                                               64 * MIB };

struct course {
    const struct training *training;
    char *progress_path;
    struct model *model;
    struct optimiser optimiser;
    WEIR_ARRAY(struct lesson) lessons;
};

/* What must be the same for a course to go on. */
static json_t *terms_of(const struct training *training)
{
    json_t *tenants = json_array();

    for (int i = 0; i < training->tenant_count; i++) {
        const struct tenant *tenant = &training->tenants[i];

        json_array_append_new(
            tenants, json_pack("[si I]", tenant->name, tenant_kind(tenant),
                               (json_int_t)(tenant->trace ? tenant->trace->period_ns : 0)));
    }
    return json_pack("{sI sI so}", "seed", (json_int_t)training->seed, "iterations",
                     (json_int_t)training->iterations, "tenants", tenants);
}

static int save_progress(const struct course *course, struct weir_error *err)
{
    const struct brain *brain = &course->model->brain;
    json_t *fields = model_to_json(course->model), *lessons = json_array();

    WEIR_EACH (lesson, &course->lessons)
        json_array_append_new(lessons, json_pack("[fffff]", lesson->reward, lesson->entropy,
                                                 lesson->utilization, lesson->late_share,
                                                 lesson->cuts_per_minute));
    json_object_update_new(
        fields, json_pack("{so so so so}", "terms", terms_of(course->training), "lessons", lessons,
                          "actor_adam", adam_to_json(&course->optimiser.actor, &brain->actor),
                          "critic_adam", adam_to_json(&course->optimiser.critic, &brain->critic)));
    return document_save(&PROGRESS, course->progress_path, fields, err);
}

static bool read_progress(struct course *course, const json_t *fields)
{
    struct brain *brain = &course->model->brain;
    const json_t *lessons = json_object_get(fields, "lessons");
    bool sound = model_from_json(fields, course->model->kind, course->model) &&
                 adam_from_json(json_object_get(fields, "actor_adam"), &brain->actor,
                                &course->optimiser.actor) &&
                 adam_from_json(json_object_get(fields, "critic_adam"), &brain->critic,
                                &course->optimiser.critic) &&
                 (int64_t)json_array_size(lessons) == course->model->iterations;

    for (size_t i = 0; sound && i < json_array_size(lessons); i++) {
        struct lesson *lesson = weir_push(&course->lessons);

        sound =
            json_unpack(json_array_get(lessons, i), "[FFFFF]", &lesson->reward, &lesson->entropy,
                        &lesson->utilization, &lesson->late_share, &lesson->cuts_per_minute) == 0;
    }
    return sound;
}

static int load_progress(struct course *course, struct weir_error *err)
{
    json_t *fields, *terms;
    int rc = document_load(&PROGRESS, course->progress_path, &fields, err);

    if (rc < 0)
        return rc;
    terms = terms_of(course->training);
    if (!json_equal(terms, json_object_get(fields, "terms")))
        rc = weir_fail(err, -EINVAL,
                       "%.200s: that training had another seed, length or traces; give the "
                       "same, or leave out --resume",
                       course->progress_path);
    else if (!read_progress(course, fields))
        rc = weir_fail(err, -EINVAL, "%.200s: damaged; leave out --resume", course->progress_path);
    json_decref(terms);
    json_decref(fields);
    return rc;
}

static int64_t point_width(const struct course *course)
{
    return divide_up(course->training->iterations, CURVE_POINTS);
}

/* Episodes differ far more than policies do, so a point of the curve is a mean of many. */
static struct lesson mean_before(const struct course *course, int64_t end)
{
    int64_t first = max64(end - point_width(course), 0);
    struct lesson mean = { 0 };

    for (int64_t i = first; i < end; i++) {
        const struct lesson *lesson = &course->lessons.at[i];

        mean.reward += lesson->reward / (double)(end - first);
        mean.entropy += lesson->entropy / (double)(end - first);
        mean.utilization += lesson->utilization / (double)(end - first);
        mean.late_share += lesson->late_share / (double)(end - first);
        mean.cuts_per_minute += lesson->cuts_per_minute / (double)(end - first);
    }
    return mean;
}

static void print_point(const struct course *course)
{
    struct lesson mean = mean_before(course, course->lessons.count);

    printf(
        "%-9s %5" PRId64
        "  reward %6.3f  utilisation %4.1f%%  late %5.2f%%  cuts a minute %4.2f  entropy %4.2f\n",
        model_names[course->model->kind], course->lessons.count, mean.reward,
        100 * mean.utilization, 100 * mean.late_share, mean.cuts_per_minute, mean.entropy);
    fflush(stdout);
}

static char *path_of(const char *folder, enum model_kind kind, const char *ending)
{
    return weir_print("%s/%s.%s", folder, model_names[kind], ending);
}

/* Releases the charts. */
static int save_curve(const char *folder, enum model_kind kind, struct chart *charts, int count,
                      struct weir_error *err)
{
    char *path = path_of(folder, kind, "svg");
    struct weir_replacement file;
    int rc = weir_replace_begin_public(&file, path, err);

    if (rc == 0) {
        chart_put_svg(file.stream, "Learning curve (simulated)", charts, count, true, true);
        rc = weir_replace_commit(&file, false, err);
    }
    for (int i = 0; i < count; i++)
        chart_release(&charts[i]);
    free(path);
    return rc;
}

static int draw_curve(const struct course *course, const char *folder, struct weir_error *err)
{
    const struct chart_axis across = { "Iteration", UNIT_COUNT, false };
    struct chart charts[] = {
        { .kind = CHART_TIMELINE, .x = across, .y = { "Reward, times 100", UNIT_NUMBER, false } },
        { .kind = CHART_TIMELINE, .x = across, .y = { "Late requests", UNIT_PERCENT, false } }
    };

    for (int64_t end = 1; end <= course->lessons.count; end++) {
        struct lesson mean = mean_before(course, end);

        *weir_push(&charts[0].marks) =
            (struct chart_mark){ .x = (double)end, .y = 100 * mean.reward };
        *weir_push(&charts[1].marks) =
            (struct chart_mark){ .x = (double)end, .y = 100 * mean.late_share };
    }
    return save_curve(folder, course->model->kind, charts, WEIR_COUNT_OF(charts), err);
}

static int take_lesson(struct course *course, struct weir_error *err)
{
    const struct training *training = course->training;
    struct model *model = course->model;
    int rc = 0;

    if (model->kind == MODEL_FLEETIO && model->iterations == 0)
        alphas_begin(training, model);
    if (model->kind == MODEL_FLEETIO && model->iterations == training->iterations / 2)
        rc = alphas_tune(training, model, err);
    if (rc == 0)
        rc = training_step(training, model, &course->optimiser, weir_push(&course->lessons), err);
    return rc < 0 ? rc : save_progress(course, err);
}

static int teach(struct course *course, const char *folder, struct weir_error *err)
{
    int64_t total = course->training->iterations, first = course->model->iterations;
    struct weir_progress progress = weir_progress_start("iterations");
    int rc = 0;

    while (course->model->iterations < total && (rc = take_lesson(course, err)) == 0) {
        int64_t done = course->model->iterations;

        if (done % point_width(course) == 0 || done == total) {
            weir_progress_end(&progress);
            print_point(course);
        }
        weir_progress_show(&progress, done - first,
                           (double)(done - first) / (double)(total - first));
    }
    weir_progress_end(&progress);
    return rc < 0 ? rc : draw_curve(course, folder, err);
}

/* It is too short to need a record of its progress. */
static int teach_splits(struct course *course, const char *folder, struct weir_error *err)
{
    const char *name = model_names[MODEL_SSDKEEPER];
    const int width = SPLITS_EPOCHS / CURVE_POINTS;
    struct chart chart = { .kind = CHART_TIMELINE,
                           .x = { "Epoch", UNIT_COUNT, false },
                           .y = { "Loss, times 100", UNIT_NUMBER, false } };
    double losses[SPLITS_EPOCHS], sum = 0;
    int rc;

    printf("%-9s learns the best splits of simulated pairs\n", name);
    fflush(stdout);
    if ((rc = splits_train(course->training, course->model, losses, err)) < 0)
        return rc;
    for (int epoch = 1; epoch <= SPLITS_EPOCHS; epoch++) {
        *weir_push(&chart.marks) = (struct chart_mark){ .x = epoch, .y = 100 * losses[epoch - 1] };
        sum += losses[epoch - 1];
        if (epoch % width == 0) {
            printf("%-9s %5d epochs  loss %6.4f\n", name, epoch, sum / width);
            sum = 0;
        }
    }
    return save_curve(folder, MODEL_SSDKEEPER, &chart, 1, err);
}

static bool is_finished(enum model_kind kind, const char *folder)
{
    struct model *model = NULL;
    bool finished = model_load(folder, kind, &model, NULL) == 0;

    free(model);
    return finished;
}

int course_enrol(enum model_kind kind, const char *folder, struct weir_error *err)
{
    char *pending_path = path_of(folder, kind, "pending");
    char *progress_path = path_of(folder, kind, "progress");
    struct weir_replacement file;
    int rc = weir_replace_begin_public(&file, pending_path, err);

    if (rc == 0)
        rc = weir_replace_commit(&file, false, err);
    if (rc == 0 && unlink(progress_path) < 0 && errno != ENOENT)
        rc = weir_fail_errno(err, -errno, progress_path, "remove it");
    free(progress_path);
    free(pending_path);
    return rc;
}

int course_run(const struct training *training, enum model_kind kind, const char *folder,
               bool resume, struct weir_error *err)
{
    struct course *course = weir_new(struct course, 1);
    char *pending_path = path_of(folder, kind, "pending");
    int rc = 0;

    course->training = training;
    course->progress_path = path_of(folder, kind, "progress");
    course->model = model_create(kind, training->seed);

    bool begun = resume && access(course->progress_path, F_OK) == 0;
    bool pending = !resume || access(pending_path, F_OK) == 0;

    if (!begun && !pending && is_finished(kind, folder)) {
        weir_warn("%s/%s.json is finished, and stays as it is; leave out --resume to train it anew",
                  folder, model_names[kind]);
    } else if (!begun && !pending) {
        rc =
            weir_fail(err, -ENOENT, "%.200s: no training of %s was begun there; leave out --resume",
                      folder, model_names[kind]);
    } else if ((!begun || (rc = load_progress(course, err)) == 0) &&
               (rc = (kind == MODEL_SSDKEEPER ? teach_splits(course, folder, err)
                                              : teach(course, folder, err))) == 0 &&
               (rc = model_save(folder, course->model, err)) == 0) {
        unlink(pending_path);
        unlink(course->progress_path);
        printf("Wrote %s/%s.json\n", folder, model_names[kind]);
    }
    free(course->lessons.at);
    free(course->model);
    free(course->progress_path);
    free(course);
    free(pending_path);
    return rc;
}
