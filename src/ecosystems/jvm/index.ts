// Java, Kotlin and Scala, with Maven and Gradle.

import type { Ecosystem } from '../ecosystem.ts';

export const jvm: Ecosystem = {
  name: 'jvm',
};
