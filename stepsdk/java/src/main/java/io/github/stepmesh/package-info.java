/**
 * What a team uses: {@link io.github.stepmesh.Main} serves its glue, and {@link
 * io.github.stepmesh.Step} reaches the session. The packages below this one are internal.
 */
package io.github.stepmesh;
