import type { Client } from "../api.ts";

/** Knows whether anyone has awaited it. */
class Answer<T> extends Promise<T> {
  awaited = false;

  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then<A = T, B = never>(
    fulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.awaited = true;
    return super.then(fulfilled, rejected);
  }
}

/**
 * An `ask` step may start a question and never await it. Its refusal must then neither pass for consent nor crash the
 * process as an unhandled rejection.
 */
export function watchQuestions(client: Client): { watched: Client; allAnswered(): Promise<void> } {
  const answers: Answer<unknown>[] = [];
  const watch =
    <Args extends unknown[], T>(put: (...args: Args) => Promise<T>) =>
    (...args: Args): Promise<T> => {
      const answer = new Answer<T>((resolve, reject) => put(...args).then(resolve, reject));
      answer.catch(() => {});
      answer.awaited = false;
      answers.push(answer);
      return answer;
    };
  const { can, form, url, sample, roots } = client;
  return {
    watched: { can, form: watch(form), url: watch(url), sample: watch(sample), roots: watch(roots) },
    async allAnswered() {
      for (const answer of answers) await (answer.awaited ? answer.catch(() => {}) : answer);
    },
  };
}
