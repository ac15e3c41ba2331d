#include "time/ticks.h"

#include <criterion/criterion.h>

Test(ticks, decimals_are_read_and_written_exactly) {
    static const struct {
        const char *tick, *text;
        wd_time ticks;
        const char *printed;
    } cases[] = {{"1e-9", "0.3", 300000000, "0.3"},
                 {"1e-9", "1e3", 1000000000000, "1000"},
                 {"1e-9", "0.0000000015", 2, "0.000000002"},
                 {"1e-9", "0.00000000149999999999999999999", 1, "0.000000001"},
                 {"1e-9", "9223372036.854775806", INT64_MAX - 1, "9223372036.854775806"},
                 {"0.25", "0.375", 2, "0.5"},
                 {"1000", "2500", 3, "3000"},
                 {"1e-12", "0", 0, "0"},
                 {"1e-12", "1.5us", 1500000, "0.0000015"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct tick_scale scale = {.in_seconds = true};
        wd_time ticks = -1;
        bytes printed = {0};
        cr_assert(!tick_scale_parse(cases[i].tick, &scale) && !ticks_parse(&scale, cases[i].text, &ticks), "%s",
                  cases[i].text);
        cr_assert_eq(ticks, cases[i].ticks, "%s", cases[i].text);
        ticks_print(&scale, ticks, &printed);
        cr_assert_str_eq(bytes_text(&printed), cases[i].printed);
        bytes_free(&printed);
    }
}

Test(ticks, what_is_no_time_is_refused) {
    static const char *const texts[] = {"",    "x",   "-1", "1e-10", "9223372036.854775807", "1e99999999999",
                                        "1,5", "1ms", "nan"};
    struct tick_scale scale = {0};
    cr_assert_null(tick_scale_parse("1e-9", &scale));
    for (size_t i = 0; i < LENGTH(texts); i++) {
        wd_time ticks = 0;
        cr_assert_not_null(ticks_parse(&scale, texts[i], &ticks), "%s", texts[i]);
    }
    cr_assert_not_null(tick_scale_parse("0", &scale));
}
