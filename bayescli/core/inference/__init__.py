"""From any log density to draws and evidence. Nothing here knows a model."""
