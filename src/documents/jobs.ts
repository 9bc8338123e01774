import type { ErrorBody } from '../errors.js';
import type { Language } from './code/languages.js';
import type { Part } from './code/part.js';
import type { InputFile } from './input-file.js';
import type { TableAnswer, TableJob } from './tables/protocol.js';

export type { InputFile };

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

export interface TextJob extends InputFile {
  task: 'text';
  /** Its name in the registry. */
  format: string;
}

export interface ImageJob extends InputFile {
  task: 'image';
  maxBytes: number;
  /** From 1. Only a TIFF has more. */
  page: number;
}

export interface PageJob extends InputFile {
  task: 'page';
  format: string;
  page: number;
  maxBytes: number;
}

/** `bytes` is UTF-8, with line feeds. */
export interface CodeJob extends InputFile {
  task: 'code';
  language: Language;
}

export type WorkerJob = TableJob | CodeJob | TextJob | ImageJob | PageJob;
export type ResultOf<J extends WorkerJob> = J extends TableJob
  ? TableAnswer
  : J extends CodeJob
    ? Part[]
    : J extends TextJob
      ? ExtractedText
      : FittedImage;
export type Reply<J extends WorkerJob = WorkerJob> = { result: ResultOf<J> } | { error: ErrorBody };
