package io.github.stepmesh.execution;

import com.google.protobuf.util.Timestamps;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import stepmesh.step.v1.ResultOuterClass;
import stepmesh.step.v1.ResultOuterClass.Attachment;

/** Gathers an execution's log and attachments, within the limits. */
public final class Evidence {
  private static final String LOG_MEDIA_TYPE = "text/x.cucumber.log+plain";
  private static final int MAX_LOG_BYTES = 1 << 20;
  private static final int MAX_ATTACHMENT_BYTES = 16 << 20;
  private static final int MAX_ATTACHMENTS = 10_000;

  private final List<Attachment.Builder> attachments = new ArrayList<>();
  private final Set<String> notes = new LinkedHashSet<>();
  private long logBytes;
  private long attachmentBytes;

  Evidence() {}

  /** Adds a line to the log, or leaves a note on why it could not. */
  public synchronized void log(String line) {
    Attachment.Builder entry =
        Attachment.newBuilder().setMediaType(LOG_MEDIA_TYPE).setText(String.valueOf(line));
    int size = entry.getTextBytes().size();
    if (logBytes + size > MAX_LOG_BYTES || attachments.size() == MAX_ATTACHMENTS) {
      note("part of the log was left out: a step may log 1 MiB, in " + MAX_ATTACHMENTS + " lines");
      return;
    }
    logBytes += size;
    keep(entry);
  }

  /** Keeps an attachment, or leaves a note on why it could not. */
  public synchronized void attach(Attachment.Builder attachment) {
    int size = attachment.build().getSerializedSize();
    if (attachmentBytes + size > MAX_ATTACHMENT_BYTES || attachments.size() == MAX_ATTACHMENTS) {
      note(
          "an attachment was left out: a step may attach 16 MiB, in "
              + MAX_ATTACHMENTS
              + " attachments");
      return;
    }
    attachmentBytes += size;
    keep(attachment);
  }

  private void keep(Attachment.Builder attachment) {
    attachments.add(attachment.setTime(Timestamps.fromMillis(System.currentTimeMillis())));
  }

  synchronized void note(String note) {
    notes.add(note);
  }

  synchronized ResultOuterClass.Evidence.Builder collect() {
    ResultOuterClass.Evidence.Builder collected =
        ResultOuterClass.Evidence.newBuilder().addAllNotes(notes);
    attachments.forEach(collected::addAttachments);
    return collected;
  }
}
