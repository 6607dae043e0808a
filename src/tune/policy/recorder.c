#include "tune/policy/recorder.h"

static bool finish(struct recorder *recorder, struct sample *sample)
{
    const struct traffic *after = &recorder->measurement.measured;
    bool sound = recorder->pending && traffic_rpcs(after) > 0 &&
                 traffic_way(after) == recorder->features.way;

    if (sound)
        *sample = (struct sample){ recorder->features,
                                   (float)(traffic_rate(after) / recorder->rate_before) };
    recorder->pending = false;
    return sound;
}

bool recorder_advance(struct recorder *recorder, const struct traffic *interval,
                      struct sample *sample)
{
    return recorder->pending && measurement_advance(&recorder->measurement, interval) &&
           finish(recorder, sample);
}

bool recorder_change(struct recorder *recorder, const struct situation *s,
                     const struct setting *setting, struct sample *sample)
{
    bool finished = finish(recorder, sample);
    struct traffic before = *s->previous;

    traffic_append(&before, s->now);
    if (s->kind != DEVICE_OSC || traffic_rate(s->now) == 0)
        return finished;
    *recorder = (struct recorder){ true, features_of(s->now, s->previous), traffic_rate(&before),
                                   measurement_start(s, setting) };
    features_set_candidate(&recorder->features, setting->of[KNOB_PAGES] * s->page_bytes,
                           setting->of[KNOB_IN_FLIGHT]);
    return finished;
}
