import { describe } from '../../changes/describe.js';
import { type ReplacedFile, Replacement, type ReplaceOptions } from '../../changes/ops/replace.js';
import { collector, type Fields } from '../../position.js';
import { type GrepHit, grep } from '../../search/grep.js';
import { withWindows } from '../../text/diff.js';
import { count, showName, someOf } from '../../text/format.js';
import { DRY_RUN, showSteps } from '../change-report.js';
import type { ToolContext, ToolPlace } from '../context.js';
import { globHint, patternHint } from '../search-report.js';
import { common, defineTool, flag, text } from '../tool.js';

/** A later page of a dry run plans only this many files, so that paging stays linear. */
const FILES_PER_PREVIEW_PAGE = 200;
/** The file at which a dry run goes on, relative to the searched folder. */
const PREVIEW_POSITION = { path: 'string?' } as const satisfies Fields;

export const replaceInFilesTool = defineTool({
  name: 'replace_in_files',
  description: 'Replace text across a tree as one change: every match or none. To rename a symbol, set whole_word.',
  effect: 'change',
  searches: true,
  arguments: {
    path: common.path,
    find: text('Literal unless regex; spans lines only with a newline, or [\\s\\S]'),
    replace: text('With regex, $1 is a group, \\n a newline and \\\\ a backslash'),
    regex: flag(),
    ignore_case: common.ignore_case,
    whole_word: common.whole_word,
    glob: common.glob,
    exclude: common.exclude,
    include_ignored: common.include_ignored,
    dry_run: common.dry_run,
    cursor: common.cursor,
  },
  async run(args, context) {
    const { page, job, workspace } = context;
    const preview = args.dry_run ? page.open(PREVIEW_POSITION) : undefined;
    const place = context.locate(args.path);
    const replacement = new Replacement(place, args);
    const next = await replacement.findCandidates(
      job,
      preview?.from?.path,
      page.isFirst ? undefined : FILES_PER_PREVIEW_PAGE,
    );
    const warning =
      !page.isFirst || replacement.candidates.length === 0 ? undefined : await nameInUse(context, place, args);
    // Nothing that can fail comes after the change.
    const leftOut = page.isFirst ? await replacement.scopeNotes(job) : [];
    const targets = replacement.candidates.map(({ path }) => path);
    const {
      id,
      steps,
      result: files,
    } = await context.change({ targets, dryRun: args.dry_run, build: (plan) => replacement.plan(plan) });

    if (page.isFirst && files.length > 0) page.note(totals(files));
    page.note(...leftOut, ...replacement.skipped.notes());
    if (page.isFirst && files.length === 0) {
      page.answer(
        `Nothing was replaced: no match would change${replacement.skipped.any ? ' in the files that were searched (see the notes)' : ''}.`,
      );
      return page.note(globHint(replacement.skipped) ?? patternHint(args.find, args.regex === true, 'regex'));
    }
    page.note(warning);
    if (!preview) return showSteps(context, steps, 'summary', id);
    page.note(DRY_RUN);
    for (const [index, step] of steps.entries())
      if (!preview.add(withWindows(await describe(workspace, step)), { path: files[index]?.relative })) return;
    if (next !== undefined) preview.stopAt({ path: next });
  },
});

function totals(files: ReplacedFile[]): string {
  return `${count(
    files.reduce((sum, file) => sum + file.replacements, 0),
    'replacement',
  )} in ${count(files.length, 'file')}`;
}

/** Renaming to a name that is taken merges two symbols, which only an undo can part again. */
async function nameInUse(
  { job, workspace }: ToolContext,
  place: ToolPlace,
  { find, replace, glob, exclude, include_ignored }: ReplaceOptions,
): Promise<string | undefined> {
  if (!/^[\p{L}_$][\p{L}\p{N}_$]{0,200}$/u.test(replace) || replace === find) return undefined;
  const hits: GrepHit[] = [];
  const options = {
    pattern: replace,
    literal: true,
    whole_word: true,
    mode: 'files',
    max_matches: 3,
    glob,
    exclude,
    include_ignored,
  } as const;
  const { limited } = await grep(
    place,
    options,
    collector((hit) => hits.push(hit)),
    job,
  );
  const names = someOf(hits.map(({ path }) => showName(workspace.display(path))));
  return hits.length === 0 ? undefined : `"${replace}" was already in use, in ${names}${limited ? ' and more' : ''}`;
}
