package io.github.stepmesh;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.TypeAdapter;
import com.google.gson.TypeAdapterFactory;
import com.google.gson.reflect.TypeToken;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Hands the types that are written for Gson to the team's own. The host's Gson is shaded, so it
 * would overlook a team's {@code @SerializedName}, and take its {@code JsonObject} for a plain
 * class.
 */
final class TeamGson implements TypeAdapterFactory {
  /** In parts, as shading would rewrite the whole name. */
  private static final String PACKAGE = String.join(".", "com", "google", "gson", "");

  @Override
  public <T> TypeAdapter<T> create(Gson host, TypeToken<T> token) {
    if (!usesGson(token.getRawType())) {
      return null;
    }
    try {
      return new Adapter<>(newGson(), token.getType());
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("the team's Gson cannot be used for " + token, e);
    }
  }

  private static boolean usesGson(Class<?> type) {
    return type.getName().startsWith(PACKAGE)
        || isAnnotated(type)
        || Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
            .flatMap(owner -> Arrays.stream(owner.getDeclaredFields()))
            .anyMatch(TeamGson::isAnnotated);
  }

  private static boolean isAnnotated(AnnotatedElement element) {
    return Arrays.stream(element.getAnnotations())
        .anyMatch(annotation -> annotation.annotationType().getName().startsWith(PACKAGE));
  }

  private static Object newGson() throws ReflectiveOperationException {
    Class<?> type = Class.forName(PACKAGE + "GsonBuilder");
    Object builder = type.getConstructor().newInstance();
    type.getMethod("serializeNulls").invoke(builder);
    // Without this, which came with Gson 2.8.9, a long number in a map would lose digits.
    type.getMethod("setObjectToNumberStrategy", Class.forName(PACKAGE + "ToNumberStrategy"))
        .invoke(
            builder, Class.forName(PACKAGE + "ToNumberPolicy").getField("BIG_DECIMAL").get(null));
    return type.getMethod("create").invoke(builder);
  }

  /** Passes a value between the two as text. */
  private static final class Adapter<T> extends TypeAdapter<T> {
    private static final TypeAdapter<JsonElement> TREE = new Gson().getAdapter(JsonElement.class);

    private final Object gson;
    private final Type type;

    Adapter(Object gson, Type type) {
      this.gson = gson;
      this.type = type;
    }

    @Override
    public void write(JsonWriter out, T value) throws IOException {
      String json = (String) call("toJson", Object.class, value);
      TREE.write(out, JsonParser.parseString(json));
    }

    @Override
    @SuppressWarnings("unchecked") // Gson returns the type that it is asked for.
    public T read(JsonReader in) throws IOException {
      JsonElement json = TREE.read(in);
      return (T) call("fromJson", String.class, json.toString());
    }

    private Object call(String method, Class<?> parameter, Object argument) {
      try {
        return gson.getClass()
            .getMethod(method, parameter, Type.class)
            .invoke(gson, argument, type);
      } catch (InvocationTargetException e) {
        throw new JsonParseException(e.getCause());
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
