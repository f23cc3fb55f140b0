/* Fits the names of rows into a chart. */
#include "timing/comparison.h"

enum { SHORTEST_WORD = 9 };

static const char *skip_letters(const char *text, int count)
{
    for (; count > 0 && *text; count--)
        text += TTIW_MAX(ttiw_utf8_length(text), 1);
    return text;
}

static int letters_before(const char *text, const char *end)
{
    int count = 0;
    for (; text < end; count++)
        text = skip_letters(text, 1);
    return count;
}

int count_letters(const char *text)
{
    return letters_before(text, text + strlen(text));
}

/* Keeps more of the end, since that is where values and paths differ. Returns the end of what it wrote. */
static char *copy_within(const char *text, const char *end, int most_letters, char *out)
{
    const int excess = letters_before(text, end) - most_letters;
    if (excess > 0) {
        const char *cut = skip_letters(text, most_letters / 3);
        out = stpcpy(mempcpy(out, text, (size_t)(cut - text)), "\u2026");
        text = skip_letters(cut, excess + 1);
    }
    return mempcpy(out, text, (size_t)(end - text));
}

/* How long the text is once each word is cut to `word_letters`. */
static int letters_within(const char *text, int word_letters)
{
    int count = 0;
    for (const char *end; *text; text = end + (*end != 0)) {
        end = strchrnul(text, ' ');
        count += TTIW_MIN(letters_before(text, end), word_letters) + (*end != 0);
    }
    return count;
}

/* Rows may differ in any of their keys, so each key stays, and the longest are cut. */
const char *shorten(const char *text, int most_letters, char *out)
{
    int word_letters = most_letters;
    while (word_letters >= SHORTEST_WORD && letters_within(text, word_letters) > most_letters)
        word_letters--;
    char *to = out;
    for (const char *end; *text; text = end + (*end != 0)) {
        const bool by_words = word_letters >= SHORTEST_WORD;
        end = by_words ? strchrnul(text, ' ') : text + strlen(text);
        to = copy_within(text, end, by_words ? word_letters : most_letters, to);
        if (*end)
            *to++ = ' ';
    }
    *to = 0;
    return out;
}
