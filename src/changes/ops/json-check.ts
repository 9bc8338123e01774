import { type ParseError, printParseErrorCode, visit } from 'jsonc-parser';
import { showName } from '../../text/format.js';
import { lineNumbersAt } from '../../text/lines.js';
import { fromDisk } from '../content.js';
import { textFor } from '../describe.js';
import type { Plan } from '../plan.js';

const JSON_NAME = /(?:jsonc?|\.ipynb|\.webmanifest|\.har|[\\/]\.\w+rc)$/i;
const MAX_CHECKED_BYTES = 32 << 20;

/** Says which files were valid JSON before the plan and would not be after it. One that had comments may keep them. */
export async function noteBrokenJson(plan: Plan): Promise<void> {
  const { view, workspace } = plan;
  const paths = plan.steps.flatMap(({ op, path }) =>
    (op === 'put' || op === 'patch') && JSON_NAME.test(path) ? path : [],
  );
  for (const path of new Set(paths)) {
    const source = view.stat(path)?.kind === 'file' ? view.sourceOf(path) : undefined;
    const entry = source === undefined ? undefined : workspace.disk.stat(source);
    if (source === undefined || entry?.kind !== 'file' || entry.size > MAX_CHECKED_BYTES) continue;
    const after = await textFor(workspace, [path], view.contentOf(path));
    if (after === undefined || parses(after)) continue;
    const before = await textFor(workspace, [source], fromDisk(workspace.disk, source, entry));
    if (!before?.trim()) continue;
    const isLoose = !parses(before) || /(?:\.jsonc|[tj]sconfig[\w.-]*\.json)$/i.test(path);
    const fault = isLoose && firstFault(before, true) ? undefined : firstFault(after, isLoose);
    if (!fault) continue;
    const cause = printParseErrorCode(fault.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    const [line] = lineNumbersAt(after, [fault.offset]);
    plan.notes.add(`${showName(workspace.display(path))} was valid JSON and no longer is: ${cause} at line ${line}`);
    if (plan.job.due) await plan.job.pause();
  }
}

function parses(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function firstFault(text: string, isLoose: boolean): Pick<ParseError, 'error' | 'offset'> | undefined {
  let fault: Pick<ParseError, 'error' | 'offset'> | undefined;
  try {
    visit(
      text,
      { onError: (error, offset) => (fault ??= { error, offset }) },
      { disallowComments: !isLoose, allowTrailingComma: isLoose },
    );
  } catch (error) {
    // The parser recurses, and what is nested too deeply for it goes unchecked.
    if (!(error instanceof RangeError)) throw error;
  }
  return fault;
}
