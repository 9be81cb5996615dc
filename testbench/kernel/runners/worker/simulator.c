/* Runs a kernel on the simulator. host.c places the arrays and catches signals; the link sends the
 * calls of its vnw_run, and its own of vnw_invoke, through here.
 * NOLINTBEGIN(bugprone-reserved-identifier): the linker names them. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "simulator.h"
#include "worker.h"

void __real_vnw_run(vnw_call *call);
void __real_vnw_invoke(vnw_call *call);

VNS_CALL const int64_t *vnw_launch_numbers(void) { return vnw_current()->request.launch; }

/* VERNIER_PARAMETERS has the signature's names, with a comma after each. */
static const char *name_of(int index) {
    static const char *names[VNW_MOST_ARGUMENTS];
    char *list = *names ? NULL : getenv("VERNIER_PARAMETERS");
    for (int i = 0; list && i < VNW_MOST_ARGUMENTS; i++) names[i] = strsep(&list, ",");
    return names[index] ? names[index] : "an array";
}

static void send(const vns_report *report) {
    fflush(NULL);
    if (!report->kind) vnw_give_up(VNW_NO_DEVICE, "%s", report->text);
    if (report->array == VNS_NO_ARRAY) vnw_fault(report->kind, "%s", report->text);
    const bool reads = strcmp(report->kind, "out-of-bounds read") == 0;
    vnw_report_text(reads ? VNW_BAD_READ : VNW_BAD_WRITE, report->array, report->offset,
                    report->text);
}

__attribute__((constructor)) static void take_reports(void) { vns_set_handler(send); }

void __wrap_vnw_invoke(vnw_call *call) {
    mallopt(M_PERTURB, 0); /* it would fill the simulator's own blocks too */
    vns_begin(call->request.seed);
    vns_limit_work(call->request.most_work);
    for (int i = 0; i < call->request.count; i++) {
        const vnw_placement *placement = &call->placements[i];
        if (!call->pointers[i] || placement->owner != i) continue;
        vns_add_array(&(vns_array){.id = i,
                                   .name = name_of(i),
                                   .start = call->pointers[i],
                                   .size = (size_t)placement->span,
                                   .element_size = (size_t)call->arguments[i].element_size,
                                   .readable_after = (size_t)placement->padding,
                                   .is_read_only = !placement->may_change,
                                   .is_host = call->arguments[i].flags & VNW_ON_HOST});
    }
    __real_vnw_invoke(call);
    vns_end();
}

/* The result and the outputs, one after another. */
static char *copy_results(const vnw_call *call, size_t *size) {
    char *bytes = NULL;
    FILE *stream = open_memstream(&bytes, size);
    if (!stream) vnw_give_up(VNW_REFUSED, "no memory for a copy of the outputs");
    fwrite(call->result, 1, (size_t)call->request.result_size, stream);
    for (int i = 0; i < call->request.count; i++) {
        if (!(call->arguments[i].flags & VNW_RETURNED)) continue;
        fwrite(call->outputs[i], 1, (size_t)call->arguments[i].size, stream);
    }
    if (fclose(stream) != 0) vnw_give_up(VNW_REFUSED, "no memory for a copy of the outputs");
    return bytes;
}

static bool differs(vnw_call *call, int poison, int suspect, const char *first) {
    size_t size = 0;
    vns_choose_poison(poison, suspect);
    __real_vnw_run(call);
    char *bytes = copy_results(call, &size);
    const bool is_different = memcmp(bytes, first, size) != 0;
    free(bytes);
    return is_different;
}

/* With one seed the simulator repeats itself, so results that change with the poison depend on it,
 * unless the program keeps state from call to call. */
static void try_suspects(vnw_call *call) {
    size_t size = 0;
    char *first = copy_results(call, &size);
    uint64_t unchanged = call->unchanged;
    for (int poison = 1; poison < VNS_POISONS; poison++) {
        if (!differs(call, poison, VNS_EVERY_SUSPECT, first)) continue;
        unchanged = 0;
        if (differs(call, 0, VNS_EVERY_SUSPECT, first)) break;
        for (int suspect = 0; suspect < vns_count_suspects(); suspect++) {
            if (differs(call, poison, suspect, first)) vns_blame(suspect);
        }
        vns_blame(0);
    }
    call->unchanged = unchanged;
    free(first);
}

void __wrap_vnw_run(vnw_call *call) {
    vns_forget_suspects();
    vns_choose_poison(0, VNS_EVERY_SUSPECT);
    __real_vnw_run(call);
    if (vns_count_suspects() > 0) try_suspects(call);
    call->work = vns_take_work();
}

/* NOLINTEND(bugprone-reserved-identifier) */
