const EXTENSIONS = {
  typescript: 'ts mts cts',
  tsx: 'tsx',
  javascript: 'js mjs cjs jsx',
  python: 'py pyi pyw',
  go: 'go',
  rust: 'rs',
  java: 'java',
  c: 'c',
  // A header does not say which of the two it is, and C++ takes in nearly all of C.
  cpp: 'h cc cpp cxx c++ hh hpp hxx h++ inl ipp tpp cu cuh ino',
  csharp: 'cs csx',
  ruby: 'rb rake gemspec ru',
  php: 'php phtml',
  shell: 'sh bash',
};

export type Language = keyof typeof EXTENSIONS;

const BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, list]) => list.split(' ').map((each) => [each, language as Language])),
);
const INTERPRETERS: [RegExp, Language][] = [
  [/\bpython[\d.]*\b/, 'python'],
  [/\bnode\b/, 'javascript'],
  [/\bruby\b/, 'ruby'],
  [/\bphp\b/, 'php'],
  [/\b(?:ba|da)?sh\b/, 'shell'],
];

export function languageNamed(name: string): Language | undefined {
  if (/(?:^|[\\/])Rakefile$/.test(name)) return 'ruby';
  return BY_EXTENSION.get(/\.([^.\\/]+)$/.exec(name)?.[1]?.toLowerCase() ?? '');
}

/** The language that a script names in its first line. */
export function languageOfScript(source: string): Language | undefined {
  const [line = ''] = /^#!.*/.exec(source.slice(0, 200)) ?? [];
  return INTERPRETERS.find(([pattern]) => pattern.test(line))?.[1];
}
