/** An escape, a class, a dot or a flag group of ripgrep's syntax. A bare `[` starts a nested class. */
export const TOKEN = /\\b\{[a-z-]+\}|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\[])*\]|[.[]|\(\?[a-zA-Z-]+[:)]/gs;
