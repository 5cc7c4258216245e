#include "backends/cuda/compile.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "backends/bundle.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc.h"

static int card_of(const target *target)
{
    return (int)strtol(target->architecture + strlen("sm_"), NULL, 10);
}

static ktune_status choose_compiler(const target *target, nvrtc_choice *out_choice)
{
    return nvrtc_choose(card_of(target), cuda_driver_version(), out_choice);
}

ktune_status cuda_describe_compiler(target *target)
{
    nvrtc_choice choice = {.version = INT_MAX, .architecture = card_of(target)};
    char name[MAX_NAME] = "a bundle";
    if (!bundle_covers("cuda", target)) {
        TRY(choose_compiler(target, &choice));
        SET_TEXT(name, "NVRTC %d.%d", choice.version / 1000, choice.version % 1000 / 10);
    }
    if (choice.makes_ptx)
        text_append(name, sizeof name, " to PTX for sm_%d", choice.architecture);
    module_describe_compiler(name, target);
    target_grant_mma(target, choice.architecture);
    target_grant(target, FEATURE_SM80, choice.architecture >= 80);
    target_grant(target, FEATURE_SM90,
                 choice.architecture == 90 && !choice.makes_ptx && choice.version >= 12000);
    return KTUNE_OK;
}

ktune_status cuda_translate(const context *context, const program_source *source, blob *out_binary)
{
    nvrtc_choice choice;
    TRY(choose_compiler(&context->target, &choice));
    /* Hopper's own instructions need the 'a' form of its architecture. */
    char architecture[2 * MAX_SHORT_NAME], headers[PATH_MAX], library_headers[PATH_MAX];
    const char *toolkit = secure_getenv("CUDA_HOME");
    SET_TEXT(architecture, "-arch=%s_%d%s", choice.makes_ptx ? "compute" : "sm",
             choice.architecture, target_has(&context->target, FEATURE_SM90) ? "a" : "");
    SET_TEXT(headers, "-I%s/include", toolkit ? toolkit : "/usr/local/cuda");
    SET_TEXT(library_headers, "%s/cccl", headers);
    /* ktune has a cache of its own. */
    const char *options[] = {architecture, headers, library_headers,
                             choice.version >= 12090 ? "-no-cache" : NULL, NULL};
    rtc rtc = choice.nvrtc->rtc;
    if (choice.makes_ptx) {
        rtc.GetCodeSize = choice.nvrtc->GetPTXSize;
        rtc.GetCode = choice.nvrtc->GetPTX;
    }
    return module_compile(&rtc, context, source, options, out_binary);
}

ktune_status cuda_compile(context *context, const program_source *source, blob *out_binary)
{
    return bundle_translate(context, source, out_binary);
}

ktune_status cuda_imagine(context *context, const bundle_flavor *flavor)
{
    (void)flavor;
    return cuda_describe_compiler(&context->target);
}
