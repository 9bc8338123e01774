import type { Job } from '../job.js';
import { type Heading, nameOf } from './markdown.js';

const isRule = (text = ''): boolean =>
  /^[!-/:-@[-`{-~]{2}/.test(text) && text.trimEnd().replaceAll(text[0] ?? '', '') === '';

/** The section titles of reStructuredText. Each style of rule takes the next level when it is first used. */
export async function restructuredHeadings(lines: string[], job: Job): Promise<Heading[]> {
  const headings: Heading[] = [];
  const styles: string[] = [];
  for (const [index, text] of lines.entries()) {
    if (job.dueAt(index)) await job.pause();
    const rule = lines[index + 1]?.trimEnd() ?? '';
    if (!isRule(rule) || isRule(text) || text.trim() === '') continue;
    const above = headings.at(-1)?.line === index - 1 ? '' : (lines[index - 1]?.trimEnd() ?? '');
    const hasOverline = above === rule;
    if (!hasOverline && (above !== '' || /^\s/.test(text))) continue;
    if (rule.length < Math.min(4, text.trim().length)) continue;
    const style = `${rule[0]}${hasOverline}`;
    if (!styles.includes(style)) styles.push(style);
    headings.push({ level: styles.indexOf(style) + 1, name: nameOf(text), line: index + 1, hasOverline });
  }
  return headings;
}
