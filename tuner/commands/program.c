#include "tuner/commands/program.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "tuner/commands/options.h"
#include "tuner/manifest/input.h"
#include "tuner/worker/worker.h"

enum { EXIT_FAILED = 1, EXIT_BAD_INPUT = 2, EXIT_INTERRUPTED = 130 };

#define WHAT_TO_RUN "FILE --device --backend --kernel --dtype --shape --shapes --timeout "

static const struct command {
    const char *name;
    ktune_status (*run)(const options *options);
    const char *options;
} commands[] = {
    {"devices", command_devices, "--json"},
    {"init", command_init, "FILES --kernel --output"},
    {"run", command_run,
     WHAT_TO_RUN "--variant --db --budget --evals --strategy --seed --jobs --cache --more "
                 "--objective --dry-run --without-shipped-tables"},
    {"show", command_show, "--db --kernel --all --csv --json"},
    {"export", command_export,
     "--db --table --format --kernel --prefix --max-configs --embed --depfile --output "
     "--dtype --shape --backend --architecture --without-shipped-tables"},
    {"explain", command_explain,
     "--db --table --device --backend --kernel --dtype --shape --align --max-configs "
     "--variant --manifest --source --without-shipped-tables"},
    {"bench", command_bench,
     WHAT_TO_RUN "--variant --db --table --against --max-configs --evals --seed --jobs --cache "
                 "--csv --json --without-shipped-tables"},
    {"check", command_check, WHAT_TO_RUN "--variant --table --evals --seed --jobs --quick --all"},
    {"report", command_report, "--db --kernel --png --output"},
    {"compare", command_compare, "FILES --fail-over --device --cache --timeout --all --csv --json"},
    {"merge", command_merge, "FILES --db"},
    {"import", command_import, "FILE --db"},
    {"replay", command_replay, "FILE --evals --seeds --seed --strategy --csv --json"},
};

/* help.txt has the overview, and then each command's text after a line "@NAME". */
static void print_help(FILE *stream, const char *command)
{
    extern const char tuner_commands_help_txt[];
    const char *text = tuner_commands_help_txt;
    if (command)
        text = strchr(strstr(text, keep_format("@%s\n", command)), '\n') + 1;
    fwrite(text, 1, strcspn(text, "@"), stream);
}

static ktune_status dispatch(int argc, char **argv)
{
    const char *name = argv[1];
    char known[MAX_NAME] = "";
    if (is_one_of(name, "--help -h help")) {
        print_help(stdout, NULL);
        return KTUNE_OK;
    }
    if (strcmp(name, "--version") == 0) {
        printf("ktune %s\n", ktune_version());
        return KTUNE_OK;
    }
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        static options options;
        text_append(known, sizeof known, " %s", command->name);
        if (strcmp(command->name, name) != 0)
            continue;
        TRY(options_parse(argc - 2, argv + 2, command->options, &options));
        if (options.help)
            print_help(stdout, name);
        return options.help ? KTUNE_OK : command->run(&options);
    }
    return fail(KTUNE_INVALID, "unknown command '%s'%s; there are%s", name,
                did_you_mean(name, known), known);
}

bool is_worker(int argc, char **argv)
{
    return argc > 1 && strcmp(argv[1], WORKER_FLAG) == 0;
}

int program_main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr, NULL);
        return EXIT_BAD_INPUT;
    }
    if (is_worker(argc, argv))
        return worker_main();
    catch_interrupts();
    signal(SIGXFSZ, SIG_IGN); /* a quota is then a failed write, like a full disk */
    ktune_status status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == KTUNE_OK)
        status = fail(KTUNE_IO_ERROR, "cannot write to standard output: %s", strerror(errno));
    if (interrupted()) {
        const char *reason = reason_for_giving_up();
        fprintf(stderr, "ktune: %s; finished trials are kept\n", reason ? reason : "interrupted");
        return reason ? EXIT_FAILED : EXIT_INTERRUPTED;
    }
    if (status == KTUNE_OK)
        return 0;
    fprintf(stderr, "ktune: %s\n", ktune_last_error());
    return status == KTUNE_INVALID || status == KTUNE_NOT_FOUND ? EXIT_BAD_INPUT : EXIT_FAILED;
}
