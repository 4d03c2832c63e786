package io.github.stepmesh;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Says which session keys a step reads, for "stepmesh check". */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Needs {
  /** The keys. {@code "parcel.<1>"} stands for "parcel." and the step's first argument. */
  String[] value();
}
