#include "tune/setting_json.h"

json_t *setting_json(const struct setting *setting)
{
    json_t *values = json_object();

    for (int knob = 0; knob < KNOBS; knob++)
        if (setting->of[knob] != UNKNOWN)
            json_object_set_new(values, node_file_names[knob], json_integer(setting->of[knob]));
    return values;
}
