/* The structures are those of the System V ABI, chapter 5. No type of relocation needs to be known:
 * one is ours to change if it names a function and has left that function's address in its place.
 */
#include "run/redirect.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

struct pass {
    const struct redirection *redirection;
    bool complete;
    uintptr_t page_bytes;
    uintptr_t open_page; /* made writable for now; 0: none */
    int protection;      /* that it had */
};

static bool segment_holds(const struct dl_phdr_info *object, const Elf64_Phdr *segment,
                          uintptr_t address)
{
    return address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz;
}

bool redirect_object_holds(const struct dl_phdr_info *object, const void *address)
{
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD &&
            segment_holds(object, &object->dlpi_phdr[i], (uintptr_t)address))
            return true;
    return false;
}

/* 0 if the dynamic section has no such entry. */
static uintptr_t dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    for (const Elf64_Phdr *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_DYNAMIC)
            for (const Elf64_Dyn *entry = (const void *)(object->dlpi_addr + segment->p_vaddr);
                 entry->d_tag != DT_NULL; entry++)
                if (entry->d_tag == tag)
                    return entry->d_un.d_val;
    return 0;
}

/* glibc adds the object's address to these, unless the section is read-only. */
static void *dynamic_table(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    uintptr_t value = dynamic_value(object, tag);

    return (void *)(value == 0 || redirect_object_holds(object, (void *)value)
                        ? value
                        : object->dlpi_addr + value);
}

/* Only the hash tables tell. GNU's ends with the chain of its highest bucket. */
static uint32_t count_symbols(const struct dl_phdr_info *object)
{
    const uint32_t *gnu = dynamic_table(object, DT_GNU_HASH);
    const uint32_t *classic = dynamic_table(object, DT_HASH);

    if (!gnu)
        return classic ? classic[1] : 0;
    const uint32_t *buckets = gnu + 4 + 2 * (size_t)gnu[2], *chains = buckets + gnu[0];
    uint32_t first = gnu[1], last = 0;

    for (uint32_t i = 0; i < gnu[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < first)
        return first;
    while (!(chains[last - first] & 1))
        last++;
    return last + 1;
}

static int protection_at(const struct dl_phdr_info *object, uintptr_t address, uintptr_t page_bytes)
{
    int protection = PROT_READ;

    for (const Elf64_Phdr *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (!segment_holds(object, segment, address))
            continue;
        /* A last page that this segment covers only in part stays writable. */
        if (segment->p_type == PT_GNU_RELRO &&
            segment_holds(object, segment, address | (page_bytes - 1)))
            return PROT_READ;
        if (segment->p_type == PT_LOAD)
            protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static void close_page(struct pass *pass)
{
    if (pass->open_page)
        mprotect((void *)pass->open_page, pass->page_bytes, pass->protection);
    pass->open_page = 0;
}

static void overwrite(struct pass *pass, const struct dl_phdr_info *object, uint64_t *word,
                      uint64_t value)
{
    uintptr_t page = (uintptr_t)word & -pass->page_bytes;
    int protection = protection_at(object, (uintptr_t)word, pass->page_bytes);

    if (!(protection & PROT_WRITE) && page != pass->open_page) {
        close_page(pass);
        if (mprotect((void *)page, pass->page_bytes, protection | PROT_WRITE) < 0) {
            pass->complete = false;
            return;
        }
        pass->open_page = page;
        pass->protection = protection;
    }
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static int change_definitions(struct dl_phdr_info *object, size_t size, void *context)
{
    struct pass *pass = context;

    (void)size;
    if (!pass->redirection->applies_to(object))
        return 0;
    Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);

    for (uint32_t i = 1, count = count_symbols(object); i < count; i++) {
        if (ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC || symbols[i].st_shndx == SHN_UNDEF)
            continue;
        void *function = (void *)(object->dlpi_addr + symbols[i].st_value);
        void *chosen = pass->redirection->choose(names + symbols[i].st_name, function);

        if (chosen != function)
            overwrite(pass, object, &symbols[i].st_value, (uintptr_t)chosen - object->dlpi_addr);
    }
    close_page(pass);
    return 0;
}

static void change_relocations(struct pass *pass, const struct dl_phdr_info *object,
                               const Elf64_Rela *relocations, size_t size_bytes)
{
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);

    for (size_t i = 0; relocations && i < size_bytes / sizeof(*relocations); i++) {
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        uint64_t *word = (uint64_t *)(object->dlpi_addr + relocations[i].r_offset);

        if (symbol == 0 || (uintptr_t)word % sizeof(*word) != 0 ||
            ELF64_ST_TYPE(symbols[symbol].st_info) == STT_OBJECT)
            continue;
        void *chosen = pass->redirection->recall((void *)*word);

        if (chosen)
            overwrite(pass, object, word, (uintptr_t)chosen);
    }
}

static int change_references(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    if (redirect_object_holds(object, (void *)change_references))
        return 0;
    change_relocations(context, object, dynamic_table(object, DT_RELA),
                       dynamic_value(object, DT_RELASZ));
    change_relocations(context, object, dynamic_table(object, DT_JMPREL),
                       dynamic_value(object, DT_PLTRELSZ));
    close_page(context);
    return 0;
}

bool redirect(const struct redirection *redirection)
{
    struct pass pass = { redirection, true, .page_bytes = sysconf(_SC_PAGESIZE) };
    Dl_info unused;

    dl_iterate_phdr(change_definitions, &pass);
    /* This waits for a dlopen on another thread, which may still be writing its relocations.
     * Whatever is loaded later finds the new definitions. */
    dladdr((void *)redirect, &unused);
    dl_iterate_phdr(change_references, &pass);
    return pass.complete;
}
