import type { ErrorBody } from '../errors.js';
import type { Language } from './code/languages.js';
import type { Part } from './code/part.js';
import type { TableAnswer, TableJob } from './tables/protocol.js';

export interface ExtractedText {
  text: string;
  /** The marker lines that the reader wrote. Text in the document that looks like one is not among them. */
  sections: { title: string; line: number }[];
  notes: string[];
}

export interface FittedImage {
  data: Uint8Array;
  mimeType: string;
  notes: string[];
}

export interface Source {
  bytes: Uint8Array;
  /** Only ever used in messages. */
  name: string;
}

export interface TextJob extends Source {
  task: 'text';
  /** Its name in the registry. */
  format: string;
}

export interface ImageJob extends Source {
  task: 'image';
  maxBytes: number;
  /** From 1. Only a TIFF has more. */
  page: number;
}

export interface PageJob extends Source {
  task: 'page';
  format: string;
  page: number;
  maxBytes: number;
}

/** `bytes` is UTF-8, with line feeds. */
export interface CodeJob extends Source {
  task: 'code';
  language: Language;
}

export type Job = TableJob | CodeJob | TextJob | ImageJob | PageJob;
export type ResultOf<J extends Job> = J extends TableJob
  ? TableAnswer
  : J extends CodeJob
    ? Part[]
    : J extends TextJob
      ? ExtractedText
      : FittedImage;
export type Reply<J extends Job = Job> = { result: ResultOf<J> } | { error: ErrorBody };
